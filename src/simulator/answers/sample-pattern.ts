// One atom, or a bracket or bar, with the quantifier that follows it.
const TOKEN =
  /(\\[pP]\{[^}]*\}|\\u[\da-fA-F]{4}|\\.|\[(?:\\.|[^\]\\])*\]|\((?:\?:|\?<\w+>)?|.)(?:([*+?])|\{(\d+)(,\d*)?\})?\??/gsu;
const CANDIDATES = [
  ..."aA1",
  ...Array.from({ length: 95 }, (_, offset) => String.fromCharCode(126 - offset)),
];
export const MAX_LENGTH = 10_000;

/** Builds text that a pattern matches, by taking the first branch and the fewest repeats. It never runs the pattern. */
export function samplePattern(pattern: string, minLength: number): string {
  const shortest = build(pattern, 0);
  return shortest.length >= minLength ? shortest : build(pattern, minLength - shortest.length);
}

function build(pattern: string, padding: number): string {
  const outer: { text: string; closed: boolean }[] = [];
  let group = { text: "", closed: false };
  let missing = padding;
  for (const [, atom = "", sign, least, range] of pattern.matchAll(TOKEN)) {
    if (atom.startsWith("(")) {
      outer.push(group);
      group = { text: "", closed: false };
      continue;
    }
    if (atom === "|") group.closed = true;
    const piece = atom === ")" ? group.text : character(atom);
    if (atom === ")") group = outer.pop() ?? group;
    if (group.closed || !piece) continue;

    const fewest = Number(least ?? (sign === "*" || sign === "?" ? 0 : 1));
    const most =
      sign === "*" || sign === "+" || range === "," ? Infinity : Number(range?.slice(1) ?? least ?? 1);
    const extra = Math.max(0, Math.min(most - fewest, Math.ceil(missing / piece.length)));
    missing -= extra * piece.length;
    group.text += piece.repeat(Math.min(fewest + extra, MAX_LENGTH / piece.length));
  }
  return group.text;
}

function character(atom: string): string {
  if (/^([$^|]|\\[bB1-9])$/.test(atom)) return "";
  if (!/^(\.|\[.*|\\[a-zA-Z].*)$/s.test(atom)) return atom.replace(/^\\/, "");
  try {
    const single = new RegExp(atom, /\\[pP]/.test(atom) ? "u" : "");
    return [...CANDIDATES, ...atom, "\n", "\t"].find((candidate) => single.test(candidate)) ?? "";
  } catch {
    return "";
  }
}
