import type { ImportSummary } from "../contract/transfer.ts";
import { assertWhole, JSON_LINES, partsOf } from "../contract/transfer-file.ts";
import { PreambleError } from "../core/errors.ts";
import { parseJson } from "../core/lib/json-exact.ts";
import { type Line, splitLines } from "../core/lib/lines.ts";
import { abortedError, type Http, type RequestOptions } from "./http.ts";

export interface ImportOptions extends RequestOptions {
  /** Pass over records that differ from the account's, and list them, instead of stopping at the first. */
  skipConflicts?: boolean;
}

/** An export's text, or a function that opens it. It is read twice: once to see that it is whole. */
export type ExportSource = string | (() => AsyncIterable<string> | Iterable<string>);

export function transfer(http: Http) {
  return {
    /** The whole account as JSON Lines, a few megabytes at a time. It throws rather than end early. */
    async *export(options?: RequestOptions): AsyncGenerator<string> {
      for (let cursor: string | undefined; ; ) {
        const response = await http.send("GET", "/v1/export", { ...options, query: { cursor } });
        const page = await readPage(response, options?.signal);
        yield page.text;
        if (page.cursor === undefined) return;
        cursor = page.cursor;
      }
    },

    /** Adds what the account lacks, and overwrites nothing. After a failure, call it again. */
    async import(
      source: ExportSource,
      { skipConflicts, signal }: ImportOptions = {},
    ): Promise<ImportSummary> {
      const open = typeof source === "string" ? () => [source] : source;
      await assertWhole(splitLines(open()));
      const summary: ImportSummary = { created: 0, unchanged: 0, skipped: [] };
      for await (const part of partsOf(splitLines(open()))) {
        const { created, unchanged, skipped } = await http.json<ImportSummary>("POST", "/v1/import", {
          signal,
          query: { line: part[0]?.number, skipConflicts },
          headers: { "Content-Type": JSON_LINES },
          rawBody: joined(part),
        });
        summary.created += created;
        summary.unchanged += unchanged;
        summary.skipped.push(...skipped);
      }
      return summary;
    },
  };
}

/** A page ends with the export's end marker, or with a cursor line, which is no part of the export. */
async function readPage(
  response: Response,
  signal?: AbortSignal,
): Promise<{ text: string; cursor?: string }> {
  try {
    const text = await response.text();
    const at = text.lastIndexOf("\n", text.length - 2) + 1;
    const { type, cursor } = parseJson(text.slice(at));
    if (type === "end") return { text };
    if (type === "next") return { text: text.slice(0, at), cursor };
  } catch {
    if (signal?.aborted) throw abortedError();
  }
  throw new PreambleError("stream_error", "The export stopped before its end. Run it again.");
}

/** Keeps the blank lines between, so that the deployment's messages give the file's own line numbers. */
function joined(part: Line[]): string {
  return part
    .map(({ number, text }, at) => "\n".repeat(number - (part[at - 1]?.number ?? number)) + text)
    .join("");
}
