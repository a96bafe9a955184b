import type { Numeral } from "./numeral.ts";

const DIGITS = ["〇零", "一壹", "二两兩贰貳", "三叁參", "四肆", "五伍", "六陆陸", "七柒", "八捌", "九玖"];
const PLACES = ["", "十拾", "百佰", "千仟천"];
const MYRIADS = ["", "万萬만", "亿億억", "兆"];

const SCALE = `[${[...PLACES, ...MYRIADS].join("")}]`;
const ARABIC = String.raw`\d{1,4}(?:,\d{3}){0,3}(?:\.\d{1,8})?`;
const RUN = new RegExp(
  String.raw`(?<![\d.,])(?:[${DIGITS.join("")}十拾]|${ARABIC} ?${SCALE})(?:[${DIGITS.join("")}]|${SCALE}|(?<=${SCALE})(?: (?=${ARABIC}${SCALE}))?${ARABIC}){0,40}`,
  "g",
);
const PIECE = new RegExp(`${ARABIC}|\\S`, "g");

/** Chinese, Japanese and Korean numbers, which count in ten thousands: 三十, 150万, 1億2,000万. */
export function hanNumerals(text: string): Numeral[] {
  return Array.from(text.matchAll(RUN), ({ 0: written, index }) => ({
    start: index,
    end: index + written.length,
    values: [numberOf(written)],
  }));
}

function numberOf(written: string): number {
  let total = 0;
  let group = 0;
  let digits = 0;
  for (const piece of written.match(PIECE) ?? []) {
    const [digit = -1, place = -1, myriad = -1] = [DIGITS, PLACES, MYRIADS].map((names) =>
      names.findIndex((name) => name.includes(piece)),
    );
    if (place > 0) {
      group += (digits || 1) * 10 ** place;
      digits = 0;
    } else if (myriad > 0) {
      const scale = 10_000 ** myriad;
      // In 一万亿 the larger scale multiplies all that came before it.
      total = total < scale ? (total + group + digits) * scale : total + (group + digits) * scale;
      group = 0;
      digits = 0;
    } else {
      digits = digit === -1 ? Number(piece.replaceAll(",", "")) : digits * 10 + digit;
    }
  }
  return Number((total + group + digits).toPrecision(15));
}
