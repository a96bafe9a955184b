const GROUP = String.raw`[A-Z]{0,6}\d[A-Z\d]*`;
// The four letters are a bank's, as in GB29 NWBK 6016.
const IDENTIFIER = new RegExp(
  String.raw`(?<![\p{L}\d]|\d[.,])\+?${GROUP}(?:[ ()-]{1,2}(?:[A-Z]{4} )?${GROUP})*(?![\p{L}\d]|[.,]\d)`,
  "gu",
);

/** Account and telephone numbers, each with all its groups, so that no part of one is read alone. */
export function readIdentifiers(text: string): { start: number; end: number; values: string[] }[] {
  return Array.from(text.matchAll(IDENTIFIER), ({ 0: written, index }) => ({
    start: index,
    end: index + written.length,
    values: [withoutSeparators(written)],
  }));
}

export function withoutSeparators(identifier: string): string {
  return identifier.replace(/[ ()-]/g, "");
}
