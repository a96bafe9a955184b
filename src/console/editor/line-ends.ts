// A text area knows only "\n", and a stored text may have come from a file with other line ends.
const LINE_END = /\r\n?|\n/g;

export function splitLines(text: string): string[] {
  return text.split(LINE_END);
}

/** `edited` with the line ends that `stored` has before and after the edit. New lines get its first. */
export function keepLineEnds(stored: string, edited: string): string {
  if (!stored.includes("\r")) return edited;
  const [before, after] = [splitLines(stored), splitLines(edited)];
  const ends: string[] = stored.match(LINE_END) ?? [];
  const added = after.length - before.length;
  const differs = after.findIndex((line, index) => line !== before[index]);
  const at = Math.min(differs < 0 ? Infinity : differs, ends.length, after.length - 1);
  const kept = [
    ...ends.slice(0, at),
    ...Array.from({ length: added }, () => ends[0]),
    ...ends.slice(at + Math.max(0, -added)),
  ];
  return after
    .map((line, index) => {
      // A lone "\r" and the "\n" of an empty line after it would read as one line end.
      const merges = kept[index] === "\r" && after[index + 1] === "" && kept[index + 1] === "\n";
      return line + (merges ? "\r\n" : (kept[index] ?? ""));
    })
    .join("");
}
