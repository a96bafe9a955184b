import { MAX_RECORDS } from "../../contract/sessions-transfer.ts";
import type { CatalogRecord, ImportedPart, ImportSummary } from "../../contract/transfer.ts";
import { lineFault, partsOf } from "../../contract/transfer-file.ts";
import { readRecord } from "../../contract/transfer-record.ts";
import { PreambleError } from "../../core/errors.ts";
import type { Line } from "../../core/lib/lines.ts";
import { getAgent } from "../agents.ts";
import type { AccountLimits } from "../prompts/save.ts";
import { importSessions, type SessionLine } from "../sessions/import.ts";
import { type BatchItem, type Change, type Tenant, write } from "../write.ts";
import { auditRecords } from "./audit-records.ts";
import { planAgent, planAgentVersion } from "./import-agents.ts";
import { planFormerName, planLabel, planPrompt, planPromptVersion } from "./import-prompts.ts";
import type { Plan } from "./plan.ts";

/** In the order of import: a kind refers only to those before it. All records of a kind take two D1 queries. */
const KINDS = ["agent", "agentVersion", "prompt", "promptVersion", "label", "formerName"] as const;

type Planned = Plan & { line: number; kind: CatalogRecord["type"] };

/** Records that are checked and ready to write. It holds none of the file's text. */
export interface CheckedPart {
  plans: Planned[];
  sessions: SessionLine[];
  nextLine: number | null;
}

/** Checks as many lines as one invocation can import. */
export async function checkPart(
  tenant: Tenant,
  lines: AsyncIterable<Line>,
  limits: AccountLimits,
): Promise<CheckedPart> {
  const parts = partsOf(lines);
  const [first, second] = [await parts.next(), await parts.next()];
  return {
    ...(await checkLines(tenant, first.value ?? [], limits)),
    nextLine: second.value?.[0]?.number ?? null,
  };
}

export async function importPart(
  tenant: Tenant,
  { plans, sessions, nextLine }: CheckedPart,
  skipConflicts: boolean,
): Promise<ImportedPart> {
  const summary: ImportSummary = { created: 0, unchanged: 0, skipped: [] };
  try {
    await addCatalog(tenant, plans, summary, skipConflicts);
    await addSessions(tenant, sessions, summary, skipConflicts);
  } catch (error) {
    throw error instanceof PreambleError ? stoppedBy(error, summary) : error;
  }
  return { ...summary, nextLine };
}

function stoppedBy({ code, message, details }: PreambleError, { created }: ImportSummary): PreambleError {
  const state =
    "Nothing was overwritten. What was added before this stays, and the import is safe to repeat.";
  return new PreambleError(code, `${message} ${state}`, { details: { ...details, created } });
}

async function checkLines(
  tenant: Tenant,
  lines: Line[],
  limits: AccountLimits,
): Promise<Omit<CheckedPart, "nextLine">> {
  const defaultAgent = await getAgent(tenant, "default");
  const plans: Planned[] = [];
  const sessions: SessionLine[] = [];
  for (const line of lines) {
    const record = readRecord(line, defaultAgent.id);
    if (record?.type === "session" || record?.type === "turn") sessions.push({ line: line.number, record });
    else if (record) {
      const plan = await planOf(tenant, record, limits).catch((error: unknown) => {
        throw error instanceof PreambleError ? lineFault(line.number, error.message) : error;
      });
      plans.push({ ...plan, line: line.number, kind: record.type });
    }
  }
  return { plans, sessions };
}

async function planOf(tenant: Tenant, record: CatalogRecord, limits: AccountLimits): Promise<Plan> {
  switch (record.type) {
    case "agent":
      return planAgent(tenant, record, limits);
    case "agentVersion":
      return planAgentVersion(tenant, record, limits);
    case "prompt":
      return planPrompt(tenant, record, limits);
    case "promptVersion":
      return planPromptVersion(tenant, record, limits);
    case "label":
      return planLabel(tenant, record);
    case "formerName":
      return planFormerName(tenant, record);
  }
}

async function addCatalog(
  tenant: Tenant,
  plans: Planned[],
  summary: ImportSummary,
  skipConflicts: boolean,
): Promise<void> {
  for (const kind of KINDS) {
    const ofKind = plans.filter((plan) => plan.kind === kind);
    const missing = await findMissing(tenant, ofKind, summary, skipConflicts);
    if (missing.length === 0) continue;
    const audit = auditRecords(
      tenant,
      missing.flatMap(({ change }) => change ?? []),
    );
    await write(tenant, changeOf(tenant, kind, missing.length), [...missing.flatMap(guardedWrites), audit]);
    summary.created += missing.length;
  }
}

/** The records that the account lacks. The others are counted in `summary`, or stop the import. */
async function findMissing(
  { db }: Tenant,
  plans: Planned[],
  summary: ImportSummary,
  skipConflicts: boolean,
): Promise<Planned[]> {
  if (plans.length === 0) return [];
  const answers = await db.batch<{ verdict: string }>(
    plans.map(({ verdict, values }) => db.prepare(`SELECT ${verdict} AS verdict`).bind(...values)),
  );
  const missing = new Map<string, Planned>();
  for (const [index, plan] of plans.entries()) {
    const twin = missing.get(plan.subject);
    // A record that was deleted and restored during the export is in the file twice.
    const verdict = twin && isSame(twin, plan) ? "unchanged" : answers[index]?.results[0]?.verdict;
    if (verdict === "created" && !twin) missing.set(plan.subject, plan);
    else if (verdict === "unchanged") summary.unchanged++;
    else {
      const problem = twin ? `differs from line ${twin.line}` : verdict;
      if (!skipConflicts) throw conflict(plan, `${problem}. Use an empty account, or skip conflicts.`);
      summary.skipped.push({ line: plan.line, message: `${plan.subject} ${problem}.` });
    }
  }
  return [...missing.values()];
}

/** The same text, whenever it was read. A boolean value only says when. */
function isSame(one: Plan, other: Plan): boolean {
  return one.values.every((value, at) => typeof value === "boolean" || value === other.values[at]);
}

/** The verdict is checked again inside the transaction, where no other write can come between. */
function guardedWrites(plan: Planned): BatchItem[] {
  const otherwise = conflict(
    plan,
    "clashes with another record of the file, or was changed during the import.",
  );
  return [{ holds: `(${plan.verdict}) = 'created'`, values: plan.values, otherwise }, ...plan.writes];
}

function conflict({ line, subject }: Planned, problem: string): PreambleError {
  return new PreambleError("import_conflict", `Line ${line}: ${subject} ${problem}`, { details: { line } });
}

async function addSessions(
  tenant: Tenant,
  lines: SessionLine[],
  summary: ImportSummary,
  skipConflicts: boolean,
): Promise<void> {
  for (let at = 0; at < lines.length; at += MAX_RECORDS) {
    const { created, unchanged, skipped } = await importSessions(
      tenant,
      lines.slice(at, at + MAX_RECORDS),
      skipConflicts,
    );
    if (created > 0) await write(tenant, changeOf(tenant, "session", created), []);
    summary.created += created;
    summary.unchanged += unchanged;
    summary.skipped.push(...skipped);
  }
}

function changeOf({ accountId }: Tenant, kind: string, records: number): Change {
  return { action: "account.import", subjectId: accountId, details: { kind, records } };
}
