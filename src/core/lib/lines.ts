export interface Line {
  /** From 1, in the whole file. */
  number: number;
  text: string;
}

/** The lines that are not blank. Only `\n` ends one: JSON allows U+2028 inside a string. */
export async function* splitLines(
  chunks: AsyncIterable<string> | Iterable<string>,
  first = 1,
): AsyncGenerator<Line> {
  let [number, open] = [first, ""];
  for await (const chunk of chunks) {
    let start = 0;
    for (let end = chunk.indexOf("\n"); end >= 0; end = chunk.indexOf("\n", start)) {
      const text = (open + chunk.slice(start, end)).trim();
      if (text) yield { number, text };
      [number, open, start] = [number + 1, "", end + 1];
    }
    open += chunk.slice(start);
  }
  if (open.trim()) yield { number, text: open.trim() };
}
