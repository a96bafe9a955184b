/** On repetitive text `indexOf` can take the product of the two lengths, so it gets only short needles. */
const SHORT_NEEDLE = 32;

/** Where a needle that is not empty occurs, without overlaps, in time linear in the text. */
export function* occurrences(text: string, needle: string): Generator<number> {
  if (needle.length <= SHORT_NEEDLE) {
    for (let at = text.indexOf(needle); at >= 0; at = text.indexOf(needle, at + needle.length)) yield at;
    return;
  }
  // Knuth, Morris and Pratt: after a mismatch, `resume[n]` of the n characters that matched still count.
  const resume = new Uint32Array(needle.length + 1);
  const extend = (matched: number, code: number): number => {
    let length = matched;
    while (length > 0 && needle.charCodeAt(length) !== code) length = resume[length] ?? 0;
    return needle.charCodeAt(length) === code ? length + 1 : 0;
  };
  for (let at = 1; at < needle.length; at++) resume[at + 1] = extend(resume[at] ?? 0, needle.charCodeAt(at));
  for (let at = 0, matched = 0; at < text.length; at++) {
    matched = extend(matched, text.charCodeAt(at));
    if (matched < needle.length) continue;
    yield at + 1 - matched;
    matched = 0;
  }
}

export function contains(text: string, needle: string): boolean {
  return needle === "" || !occurrences(text, needle).next().done;
}
