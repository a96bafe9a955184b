import { exactInteger, type LargeInteger } from "../../core/lib/json-exact.ts";
import { badInput } from "../bad-input.ts";

const POINT_DECIMAL = /^[+-]?(\d*|[1-9]\d{0,2}(,\d{3})+)(\.\d+)?$/;
const COMMA_DECIMAL = /^[+-]?(\d*|[1-9]\d{0,2}(\.\d{3})+)(,\d+)?$/;

/** Reads the numbers of one file. `1.250` has a decimal point, unless anything in the file puts that in doubt. */
export class NumberReader {
  #doubt: string | undefined;
  #ambiguous: string | undefined;

  constructor(delimiter = ",") {
    // Excel separates cells with something else where the comma is the decimal mark.
    if (delimiter !== ",") this.#doubt = "a file that is not comma-separated";
  }

  /** `whole` is set for a field of integers, where `1.000` is more likely a thousand than one. */
  read(text: string, whole = false): number | LargeInteger | undefined {
    const digits = text.replace(/(?<=\d)[\s'’](?=\d{3}(?!\d))/g, "").replace("−", "-");
    if (!/\d/.test(digits)) return undefined;
    if (/^[+-]?\d{16,}$/.test(digits)) return exactInteger(BigInt(digits));
    const point = POINT_DECIMAL.test(digits) ? Number(digits.replaceAll(",", "")) : undefined;
    const comma = COMMA_DECIMAL.test(digits)
      ? Number(digits.replaceAll(".", "").replace(",", "."))
      : undefined;
    if (comma === undefined || comma === point) return point;

    if (point === undefined) this.#doubt ??= `a file that also has "${text}"`;
    else this.#ambiguous = `"${text}" could be ${point} or ${comma}`;
    const ambiguous = this.#ambiguous;
    const doubt = whole && point !== undefined && digits.includes(".") ? "a field of integers" : this.#doubt;
    if (!ambiguous || !doubt) return point ?? comma;
    this.#ambiguous = undefined;
    throw badInput(
      `${ambiguous} in ${doubt}. Write it with no thousands separator, and not with three decimals.`,
    );
  }
}

/** Reads one cell of a workbook, which holds its number whatever it shows. */
export class CellNumber extends NumberReader {
  readonly #value: number;
  readonly #isPercent: boolean;
  readonly #column: string;

  constructor(column: string, value: number, isPercent = false) {
    super();
    this.#value = value;
    this.#isPercent = isPercent;
    this.#column = column;
  }

  /** 15% is 0.15, except where the column's name or its whole numbers show that it counts per cent. */
  override read(_shown: string, whole = false): number {
    const countsPercent = this.#isPercent && (whole || /per[ _]?cent|pct/i.test(this.#column));
    return countsPercent ? Number((this.#value * 100).toPrecision(15)) : this.#value;
  }
}
