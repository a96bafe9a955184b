export interface Found<Value> {
  value: Value;
  /** The words it was read from, exactly as the document has them. */
  quote: string;
}

/**
 * A case-insensitive pattern in which a space is any run of white space, and `…` is up to 200 characters
 * of one sentence. That bound is what keeps every search linear in the document.
 */
export function phrase(source: string): RegExp {
  return new RegExp(source.replaceAll(" ", "\\s{1,80}").replaceAll("…", "(?:[^.]|\\.\\S){0,200}?"), "i");
}

/** Reads the first of the patterns that matches. */
export function search<Value>(
  text: string,
  patterns: RegExp[],
  read: (groups: Record<string, string | undefined>) => Value | undefined,
): Found<Value> | undefined {
  for (const pattern of patterns) {
    const match = pattern.exec(text);
    const value = match ? read(match.groups ?? {}) : undefined;
    if (match && value !== undefined) return { value, quote: match[0] };
  }
  return undefined;
}

export function oneLine(text: string): string {
  return text.replace(/\s+/g, " ").trim();
}
