/** Raised digits as characters of their own, so that "$500" with the footnote mark 1 does not become "$5001". */
export function superscript(text: string): string {
  return text.replace(/\d/g, (digit) => "⁰¹²³⁴⁵⁶⁷⁸⁹".charAt(Number(digit)));
}
