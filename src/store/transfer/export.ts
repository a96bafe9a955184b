import { z } from "zod";
import { EXPORT_FORMAT, PART_LENGTH } from "../../contract/transfer-file.ts";
import { getAgent } from "../agents.ts";
import { decodeCursor, encodeCursor, toTimestamp } from "../page.ts";
import { exportSessions } from "../sessions/export.ts";
import type { Tenant } from "../write.ts";
import { exportAgents, exportFormerNames, exportPrompts } from "./export-catalog.ts";

/** A read takes at most four of an invocation's 50 D1 queries. */
const MAX_READS = 8;

const VersionPosition = z.tuple([z.int(), z.int()]);

/** The section that comes next, and the place in it. Null after the last. */
const NextSection = z.union([
  z.object({ prompts: VersionPosition }),
  z.object({ formerNames: z.tuple([z.string(), z.string()]) }),
  z.object({ sessions: z.string().nullable() }),
  z.null(),
]);
type NextSection = z.infer<typeof NextSection>;

const Progress = z.object({ records: z.int(), agents: VersionPosition, next: NextSection });
const START: z.infer<typeof Progress> = { records: 0, agents: [0, 0], next: { prompts: [0, 0] } };

/** A few megabytes of JSON Lines. The last line is the export's end marker, or holds the next page's cursor. */
export async function exportPage(tenant: Tenant, kv: KVNamespace, cursor?: string): Promise<string> {
  const list = ["export", tenant.accountId];
  const before = cursor === undefined ? START : decodeCursor(list, cursor, Progress);
  const agents = await exportAgents(tenant, before.agents);
  const rest = agents.hasMore
    ? { lines: [], next: before.next }
    : await readSections(tenant, kv, before.next);
  // Agents are read again, because a prompt or session just read may refer to one that was made meanwhile.
  const newer = agents.hasMore ? { ...agents, records: [] } : await exportAgents(tenant, agents.position);

  const lines = [...[...agents.records, ...newer.records].map(toLine), ...rest.lines];
  const records = before.records + lines.length;
  const header = { type: "preamble", format: EXPORT_FORMAT, exportedAt: toTimestamp(Date.now()) };
  const trailer =
    rest.next === null && !newer.hasMore
      ? { type: "end", records }
      : { type: "next", cursor: encodeCursor(list, { records, agents: newer.position, next: rest.next }) };
  return [cursor === undefined ? toLine(header) : "", ...lines, toLine(trailer)].join("");
}

function toLine(record: object): string {
  return `${JSON.stringify(record)}\n`;
}

async function readSections(
  tenant: Tenant,
  kv: KVNamespace,
  from: NextSection,
): Promise<{ lines: string[]; next: NextSection }> {
  const lines: string[] = [];
  let next = from;
  for (let reads = 0, length = 0; next && reads < MAX_READS && length < PART_LENGTH; reads++) {
    const [records, after] = await readSection(tenant, kv, next);
    for (const line of records.map(toLine)) {
      lines.push(line);
      length += line.length;
    }
    next = after;
  }
  return { lines, next };
}

async function readSection(
  tenant: Tenant,
  kv: KVNamespace,
  at: NonNullable<NextSection>,
): Promise<[object[], NextSection]> {
  if ("prompts" in at) {
    const { records, position, hasMore } = await exportPrompts(tenant, at.prompts);
    return [records, hasMore ? { prompts: position } : { formerNames: ["", ""] }];
  }
  if ("formerNames" in at) {
    const { records, position, hasMore } = await exportFormerNames(tenant, at.formerNames);
    return [records, hasMore ? { formerNames: position } : { sessions: null }];
  }
  const [{ data, nextCursor }, { id: defaultId }] = await Promise.all([
    exportSessions(tenant, kv, at.sessions ?? undefined),
    getAgent(tenant, "default"),
  ]);
  const records = data.map((record) =>
    record.type === "session" && record.agentId === defaultId ? { ...record, agentId: "default" } : record,
  );
  return [records, nextCursor === null ? null : { sessions: nextCursor }];
}
