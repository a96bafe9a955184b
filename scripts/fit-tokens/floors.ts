// A fixed stream of numbers in [0, 1), so that a refit gives the same table.
let state = 1;
function random(): number {
  state = (state * 48271) % 0x7fffffff;
  return state / 0x7fffffff;
}

const LOWER = "abcdefghijklmnopqrstuvwxyz";
const EMOJI = String.fromCodePoint(...Array.from({ length: 0x350 }, (_, offset) => 0x1f300 + offset));
const DIGITS = "0123456789";

function noise(alphabet: string): string {
  const characters = [...alphabet];
  return Array.from({ length: 4000 }, () => characters[Math.floor(random() * characters.length)]).join("");
}

/**
 * Kinds of text that the counts hardly cover, each with the least that a UTF-16 unit of it may cost.
 * These are cautious bounds, not measurements: they make the estimate err high there.
 */
export const FLOORS: [text: string, tokensPerUnit: number][] = [
  [noise(`${LOWER}${LOWER.toUpperCase()}${DIGITS}+/`), 1],
  [noise(`${LOWER}${LOWER.toUpperCase()}${DIGITS}`), 1],
  [noise(`${DIGITS}abcdef`), 0.72],
  [noise(`${DIGITS}ABCDEF`), 0.72],
  [noise(LOWER), 0.6],
  [noise(DIGITS), 0.38],
  [noise(EMOJI), 1.6],
  [" ".repeat(4000), 0.04],
  ["\n".repeat(4000), 0.13],
  ["\t".repeat(4000), 0.13],
  ...[..."-=*_.#"].map((rule): [string, number] => [rule.repeat(4000), 0.04]),
  ...[..."!\"$%&'()+,/:;<>?@[\\]^`{|}~"].map((mark): [string, number] => [mark.repeat(4000), 0.13]),
];
