import { LRUCache } from "lru-cache";
import { type ExtractedText, PDF_TYPE, type WORD_TYPE } from "./document.ts";

export type Extracted = ExtractedText & { isEncrypted?: boolean };

const extracted = new LRUCache<string, Extracted>({
  max: 500,
  maxSize: 6_000_000,
  sizeCalculation: ({ text }) => text.length + 1,
});

/** A parse whose request was cancelled never ends, so others wait no longer than this for it. */
const LONGEST_WAIT_MS = 15_000;
let running: { until: number } | undefined;

/**
 * A file's text, parsed once for each `key`. Files are parsed one at a time, which bounds the memory. Those that
 * wait look again on a timer, because a Worker cancels a request that only awaits another request's promise.
 */
export async function extract(
  data: string,
  mediaType: typeof PDF_TYPE | typeof WORD_TYPE,
  key: string,
): Promise<Extracted> {
  while (!extracted.has(key) && running && Date.now() < running.until)
    await new Promise((resolve) => setTimeout(resolve, 5));
  const known = extracted.get(key);
  if (known) return known;

  const own = { until: Date.now() + LONGEST_WAIT_MS };
  running = own;
  try {
    const read =
      mediaType === PDF_TYPE
        ? (await import("./pdf/read-pdf.ts")).readPdf
        : (await import("./word/read-word.ts")).readWord;
    const result = await read(atob(data));
    extracted.set(key, result);
    return result;
  } finally {
    if (running === own) running = undefined;
  }
}
