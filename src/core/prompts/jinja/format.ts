import { LargeInteger } from "../../lib/json-exact.ts";
import { excerpt } from "../text.ts";
import { toFixed } from "./number-filters.ts";
import type { Run } from "./run.ts";
import { asCharacters, asNumber, asString, print } from "./values.ts";

const PLACEHOLDER = /%([-+ 0]{0,4})(\d{0,9})(?:\.(\d{0,2}))?(.?)/gs;

/** Python's `%` formatting, with `%s`, `%d`, `%i` and `%f`. */
export function format(run: Run, template: unknown, ...values: unknown[]): string {
  let used = 0;
  const fill = (
    whole: string,
    flags: string,
    width: string,
    digits: string | undefined,
    type: string,
  ): string => {
    run.spend(1);
    if (whole === "%%") return "%";
    if (!/[sdif]/.test(type)) {
      run.fail(`Cannot format "${excerpt(whole)}". Use %s, %d or %.2f, and %% for a percent sign.`);
    }
    if (used === values.length) run.fail("The format has more placeholders than values. Give one for each.");
    const value = values[used++];
    const precision = digits === undefined ? undefined : Number(digits);
    run.spendOnText(Number(width));
    return type === "s"
      ? formatText(run, value, flags, Number(width), precision)
      : formatNumber(digitsOf(run, value, type, precision), flags, Number(width));
  };
  const text = asString(run, template).replace(PLACEHOLDER, fill);
  if (used < values.length) run.fail("The format has fewer placeholders than values. Give one for each.");
  return text;
}

function formatText(run: Run, value: unknown, flags: string, width: number, precision?: number): string {
  const kept = asCharacters(run, print(run, value)).slice(0, precision);
  const text = typeof kept === "string" ? kept : kept.join("");
  const padding = " ".repeat(Math.max(0, width - kept.length));
  return flags.includes("-") ? text + padding : padding + text;
}

function digitsOf(run: Run, value: unknown, type: string, precision: number | undefined): string {
  if (type === "f") return toFixed(run, value, precision ?? 6);
  const whole = print(run, value instanceof LargeInteger ? value : Math.trunc(asNumber(run, value)));
  return whole.replace(/\d+/, (digits) => digits.padStart(precision ?? 0, "0"));
}

function formatNumber(number: string, flags: string, width: number): string {
  const sign = ["-", "+", " "].find((mark) => (mark === "-" ? number : flags).includes(mark)) ?? "";
  const digits = number.replace("-", "");
  if (flags.includes("-")) return (sign + digits).padEnd(width);
  return flags.includes("0")
    ? sign + digits.padStart(width - sign.length, "0")
    : (sign + digits).padStart(width);
}
