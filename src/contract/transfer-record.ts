import type { z } from "zod";
import { jsonPointer } from "../core/lib/json.ts";
import type { Line } from "../core/lib/lines.ts";
import { SessionRecord } from "./sessions-transfer.ts";
import { CatalogRecord } from "./transfer.ts";
import { assertFormat, lineFault, parseLine } from "./transfer-file.ts";

/** Undefined for an export's first and last lines. `defaultAgentId` replaces `default` in a session's record. */
export function readRecord(line: Line, defaultAgentId: string): CatalogRecord | SessionRecord | undefined {
  const value = parseLine(line);
  const { type } = value;
  if (type === "preamble" || line.number === 1) assertFormat(line.number, value);
  if (type === "preamble" || type === "end") return undefined;
  if (type === "session" && value.agentId === "default") value.agentId = defaultAgentId;
  if (type !== "session" && type !== "turn") return parse(CatalogRecord, value, line);
  // Zod's copy has its keys in the schema's order, and a transcript is to come back byte for byte.
  return Object.assign(parse(SessionRecord, value, line), value);
}

function parse<Parsed>(schema: z.ZodType<Parsed>, value: unknown, { number }: Line): Parsed {
  const parsed = schema.safeParse(value);
  if (parsed.success) return parsed.data;
  const [issue] = parsed.error.issues;
  const problem = `${jsonPointer(issue?.path ?? []) || "The record"}: ${issue?.message}`;
  throw lineFault(number, `${problem.slice(0, 400).toWellFormed().replace(/\.$/, "")}. Export again.`);
}
