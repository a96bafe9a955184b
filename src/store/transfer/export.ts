import { z } from "zod";
import type { SessionRecord } from "../../contract/sessions-transfer.ts";
import type { CatalogRecord } from "../../contract/transfer.ts";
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

/** `began` is the audit log's last entry when the export began. */
const Progress = z.object({ began: z.int(), records: z.int(), agents: VersionPosition, next: NextSection });
type Progress = z.infer<typeof Progress>;

interface Sections {
  lines: string[];
  /** The agents that the lines refer to. */
  agentIds: Set<string>;
  next: NextSection;
}

/** A few megabytes of JSON Lines. The last line is the export's end marker, or holds the next page's cursor. */
export async function exportPage(tenant: Tenant, kv: KVNamespace, cursor?: string): Promise<string> {
  const list = ["export", tenant.accountId];
  const before = cursor === undefined ? await begin(tenant) : decodeCursor(list, cursor, Progress);
  const { lines, agents, next } = await readRecords(tenant, kv, before);
  const records = before.records + lines.length;
  const header = { type: "preamble", format: EXPORT_FORMAT, exportedAt: toTimestamp(Date.now()) };
  const trailer =
    next === null
      ? { type: "end", records }
      : { type: "next", cursor: encodeCursor(list, { ...before, records, agents, next }) };
  return [cursor === undefined ? toLine(header) : "", ...lines, toLine(trailer)].join("");
}

async function begin({ db, accountId }: Tenant): Promise<Progress> {
  const last = db.prepare("SELECT max(seq) AS seq FROM audit WHERE account_id = ?").bind(accountId);
  return {
    began: (await last.first<number>("seq")) ?? 0,
    records: 0,
    agents: [0, 0],
    next: { prompts: [0, 0] },
  };
}

/** A prompt or a session is written only after its agent. If that cannot be promised, the next page reads it again. */
async function readRecords(
  tenant: Tenant,
  kv: KVNamespace,
  before: Progress,
): Promise<Pick<Progress, "agents" | "next"> & { lines: string[] }> {
  const agents = await exportAgents(tenant, before.agents);
  if (agents.hasMore)
    return { lines: agents.records.map(toLine), agents: agents.position, next: before.next };

  const rest = await readSections(tenant, kv, before);
  // What was just read may refer to an agent that was made meanwhile, and perhaps deleted again.
  const newer = await exportAgents(tenant, agents.position);
  const isCovered = !newer.hasMore && (await allExist(tenant, rest.agentIds));
  const lines = [...agents.records, ...newer.records].map(toLine);
  return isCovered
    ? { lines: [...lines, ...rest.lines], agents: newer.position, next: rest.next }
    : { lines, agents: newer.position, next: before.next };
}

async function allExist({ db, accountId }: Tenant, agentIds: Set<string>): Promise<boolean> {
  const missing = await db
    .prepare(
      "SELECT 1 FROM json_each(?2) WHERE NOT EXISTS (SELECT 1 FROM agents a WHERE account_id = ?1 AND a.id = value)",
    )
    .bind(accountId, JSON.stringify([...agentIds]))
    .first();
  return !missing;
}

function toLine(record: object): string {
  return `${JSON.stringify(record)}\n`;
}

async function readSections(
  tenant: Tenant,
  kv: KVNamespace,
  { began, next: from }: Progress,
): Promise<Sections> {
  const lines: string[] = [];
  const agentIds = new Set<string>();
  let next = from;
  for (let reads = 0, length = 0; next && reads < MAX_READS && length < PART_LENGTH; reads++) {
    const [records, after] = await readSection(tenant, kv, next, began);
    for (const record of records) {
      if ("agentId" in record && record.agentId && record.agentId !== "default") agentIds.add(record.agentId);
      const line = toLine(record);
      lines.push(line);
      length += line.length;
    }
    next = after;
  }
  return { lines, agentIds, next };
}

async function readSection(
  tenant: Tenant,
  kv: KVNamespace,
  at: NonNullable<NextSection>,
  began: number,
): Promise<[(CatalogRecord | SessionRecord)[], NextSection]> {
  if ("prompts" in at) {
    const { records, position, hasMore } = await exportPrompts(tenant, at.prompts, began);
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
