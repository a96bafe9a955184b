import { z } from "zod";

const MAX_TOKENS = 1_000_000;

const Tokens = z.number().nonnegative().max(MAX_TOKENS).transform(Math.round);
/** Any JSON value names something. The number 7 and the string "7" name the same. */
const Name = z
  .custom((value) => value !== undefined && value !== null, "Invalid input: expected a name or an id")
  .transform((value) => (typeof value === "string" ? value : JSON.stringify(value)));
const NAME_KEYS = new Set(["prompt", "session", "id"]);

/** Other fields are ignored, so that a line can come straight from a log. */
const Line = z.object({
  /** Seconds, from any origin. */
  at: z.number(),
  prompt: Name,
  systemTokens: Tokens,
  session: Name.nullish(),
  documents: z
    .array(z.object({ id: Name, tokens: Tokens }))
    .nullish()
    .transform((list) => list ?? undefined),
  questionTokens: Tokens,
  answerTokens: Tokens,
});

export type TraceCall = Omit<z.infer<typeof Line>, "documents"> & {
  documents?: { id: string; tokens: number }[];
  line?: number;
};

export class TraceError extends Error {}

/** One JSON object a line, in any order. Returns the calls by time. */
export function parseTrace(text: string): TraceCall[] {
  if (text.includes("\0")) throw new TraceError("The trace is not UTF-8 text. Save it as UTF-8.");
  const calls = text
    .split(/\r\n?|\n/)
    .flatMap((line, index) => (line.trim() ? parseLine(line.trim(), index + 1) : []));
  if (calls.length === 0) throw new TraceError("The trace has no calls.");
  return calls.sort((a, b) => a.at - b.at);
}

function parseLine(text: string, line: number): TraceCall {
  if (text.startsWith("[")) {
    throw new TraceError(
      `Line ${line} opens a JSON array. A trace has one call a line: jq -c '.[]' converts it.`,
    );
  }
  let json: unknown;
  try {
    // Ids of 64 bits are common in logs, and as numbers two of them can round to one.
    json = JSON.parse(text, (key, value, { source }) =>
      NAME_KEYS.has(key) && typeof value === "number" && !Number.isSafeInteger(value) ? source : value,
    );
  } catch (error) {
    throw new TraceError(`Line ${line} is not JSON (${error.message}). A trace has one whole call a line.`);
  }
  const parsed = Line.safeParse(json);
  if (parsed.success) return { ...parsed.data, line };
  const [{ path, message }] = parsed.error.issues;
  throw new TraceError(`Line ${line}, ${z.core.toDotPath(path) || "the call"}: ${message}.`);
}

/** Undefined for a call that is no part of a chat. */
export function sessionOf({ prompt, session }: TraceCall): string | undefined {
  return session ? JSON.stringify([prompt, session]) : undefined;
}
