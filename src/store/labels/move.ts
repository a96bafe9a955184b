import type { Break } from "../../contract/breaks.ts";
import {
  type Canary,
  type Label,
  type LabelMove,
  type LabelRemoval,
  type LabelRollback,
  MAX_EARLIER,
  type MovedLabel,
} from "../../contract/labels.ts";
import { invalidField, PreambleError } from "../../core/errors.ts";
import type { Catalog } from "../../core/models/catalog.ts";
import type { Position } from "../../core/prompts/position.ts";
import { assertMayChange, notFound } from "../access.ts";
import { assertSafe, breaksOfMove } from "../breaks/label.ts";
import { matchesEtag } from "../edits.ts";
import { toTimestamp } from "../page.ts";
import { getPrompt, type PromptRow } from "../prompts/read.ts";
import { type Change, type Guard, type Tenant, write } from "../write.ts";
import { findLabel, type LabelRow, putLabel, roomForLabel, toLabel } from "./read.ts";

/** The label to change, and what the change is checked against. */
export interface LabelAddress {
  promptId: string;
  label: string;
  ifMatch?: string;
  catalog: Catalog;
}

/** A label as it was read, with guards that fail the write if someone else has changed it since. */
interface CurrentLabel {
  prompt: PromptRow;
  label: string;
  from: Label | undefined;
  catalog: Catalog;
  guards: Guard[];
}

export async function moveLabel(tenant: Tenant, address: LabelAddress, body: LabelMove): Promise<MovedLabel> {
  const current = await readForChange(tenant, address, body.expectedVersion);
  const { from } = current;
  const version = body.version ?? from?.version;
  if (version === undefined) {
    throw invalidField(
      "/version",
      `The label "${address.label}" is new. Give the version that it points at.`,
    );
  }
  const keepsCanary = body.version === undefined && body.canary === undefined;
  const canary = keepsCanary ? (from?.canary ?? null) : canaryAfter(from?.canary, body.canary);
  if (canary?.version === version) {
    throw invalidField("/canary/version", `v${version} is the label's main version. A canary needs another.`);
  }
  const earlier = !from || from.version === version ? (from?.earlier ?? []) : [...from.earlier, from.version];
  return savePosition(tenant, current, "label.move", { version, canary, earlier }, body);
}

/** A canary stays guarded while only its share changes, unless the move says otherwise. */
function canaryAfter(running: Canary | null | undefined, given: Canary | null | undefined): Canary | null {
  if (!given) return null;
  const { version, percent, guard = running?.version === version && running.guard } = given;
  return { version, percent, ...(guard && { guard }) };
}

/** Ends the canary of a label that is still as it was read, in one transaction with the other writes. */
export async function endCanary(
  tenant: Tenant,
  row: LabelRow & { prompt_name: string },
  reason: string,
  others: D1PreparedStatement[],
): Promise<void> {
  const from = toLabel(row);
  const to = { ...from, canary: null, updatedAt: toTimestamp(Date.now()) };
  const details = {
    name: row.prompt_name,
    label: row.name,
    from: positionOf(from),
    to: positionOf(to),
    reason,
  };
  const moved = new PreambleError("label_conflict", "The label was changed by someone else.");
  await write(tenant, { action: "label.rollback", subjectId: row.prompt_id, details }, [
    unchanged(tenant, from.promptId, from.name, row.edits, moved),
    putLabel(tenant, to),
    ...others,
  ]);
}

/** Ends a running canary. With none, goes back one position, so that a second rollback goes further back. */
export async function rollBackLabel(
  tenant: Tenant,
  address: LabelAddress,
  body: LabelRollback,
): Promise<MovedLabel> {
  const current = await readForChange(tenant, address, body.expectedVersion);
  const from = requireLabel(current);
  const earlier = [...from.earlier];
  const version = from.canary ? from.version : earlier.pop();
  if (version === undefined) {
    const message = `"${current.prompt.name}@${from.name}" has no position before v${from.version}. Promote the version that you want.`;
    throw new PreambleError("label_conflict", message);
  }
  return savePosition(tenant, current, "label.rollback", { version, canary: null, earlier }, body);
}

export async function breaksOfRemoving(tenant: Tenant, address: LabelAddress): Promise<Break[]> {
  const current = await readForChange(tenant, address, undefined);
  return breaksOfMove(tenant, current.catalog, { ...current, from: requireLabel(current), to: undefined });
}

export async function removeLabel(tenant: Tenant, address: LabelAddress, query: LabelRemoval): Promise<void> {
  const current = await readForChange(tenant, address, query.expectedVersion);
  const move = { ...current, from: requireLabel(current), to: undefined };
  const breaks = await breaksOfMove(tenant, current.catalog, move);
  if (!query.force) assertSafe(move, breaks);
  await write(tenant, changeOf("label.remove", current, undefined, breaks.length > 0), [
    ...current.guards,
    tenant.db
      .prepare("DELETE FROM labels WHERE account_id = ? AND prompt_id = ? AND name = ?")
      .bind(tenant.accountId, address.promptId, address.label),
  ]);
}

async function readForChange(
  tenant: Tenant,
  { promptId, label, ifMatch, catalog }: LabelAddress,
  expectedVersion: number | null | undefined,
): Promise<CurrentLabel> {
  const [prompt, row] = await Promise.all([getPrompt(tenant, promptId), findLabel(tenant, promptId, label)]);
  assertMayChange(prompt, tenant);
  const ref = `"${prompt.name}@${label}"`;
  const changedMeanwhile = new PreambleError(
    ifMatch === undefined ? "label_conflict" : "precondition_failed",
    `${ref} was changed by someone else. Read it again, and repeat the move if it is still right.`,
  );
  if (ifMatch !== undefined && !(row && matchesEtag(ifMatch, row.edits))) throw changedMeanwhile;
  const version = row?.version ?? null;
  if (expectedVersion !== undefined && expectedVersion !== version) {
    const [actual, expected] = [version, expectedVersion].map((at) => (at ? `at v${at}` : "not set"));
    const message = `${ref} is ${actual}, and was expected to be ${expected}. See who moved it in the audit log.`;
    throw new PreambleError("label_conflict", message, { param: "/expectedVersion", details: { version } });
  }

  const guards: Guard[] = [
    {
      holds: "EXISTS (SELECT 1 FROM prompts WHERE account_id = ? AND id = ?)",
      values: [tenant.accountId, promptId],
      otherwise: notFound(`Prompt ${promptId}`),
    },
    unchanged(tenant, promptId, label, row?.edits ?? null, changedMeanwhile),
  ];
  return { prompt, label, from: row ? toLabel(row) : undefined, catalog, guards };
}

function unchanged(
  tenant: Tenant,
  promptId: string,
  label: string,
  edits: number | null,
  otherwise: PreambleError,
): Guard {
  return {
    holds: "(SELECT edits FROM labels WHERE account_id = ? AND prompt_id = ? AND name = ?) IS ?",
    values: [tenant.accountId, promptId, label, edits],
    otherwise,
  };
}

function requireLabel({ prompt, label, from }: CurrentLabel): Label {
  if (from) return from;
  throw notFound(`The label "${label}" of "${prompt.name}"`);
}

async function savePosition(
  tenant: Tenant,
  current: CurrentLabel,
  action: string,
  { version, canary, earlier }: Pick<Label, "version" | "canary" | "earlier">,
  options: LabelRollback,
): Promise<MovedLabel> {
  const { prompt, label, from, guards } = current;
  const ignoreVariables = [...new Set(options.ignoreVariables ?? from?.ignoreVariables)].sort();
  const to = { version, canary, ignoreVariables };
  const previous = from ? positionOf(from) : null;
  if (from && JSON.stringify(previous) === JSON.stringify(to)) {
    return { ...from, previous, changed: false, breaks: [] };
  }

  const breaks = await breaksOfMove(tenant, current.catalog, { ...current, to });
  const moved = {
    promptId: prompt.id,
    name: label,
    ...to,
    earlier: earlier.slice(-MAX_EARLIER),
    updatedAt: toTimestamp(Date.now()),
  };
  if (options.dryRun) return { ...moved, etag: from?.etag ?? "", previous, changed: true, breaks };
  if (!options.force) assertSafe({ ...current, to }, breaks);
  const writes = [...guards, ...(from ? [] : [roomForLabel(tenant, prompt.id)]), putLabel(tenant, moved)];
  const results = await write<LabelRow>(tenant, changeOf(action, current, to, breaks.length > 0), writes);
  const [stored] = results[writes.length - 1]?.results ?? [];
  if (!stored) throw notFound(`Prompt ${prompt.id}`);
  return { ...toLabel(stored), previous, changed: true, breaks };
}

function positionOf({ version, canary, ignoreVariables }: Position): Position {
  return { version, canary, ignoreVariables };
}

function changeOf(action: string, current: CurrentLabel, to: Position | undefined, forced: boolean): Change {
  const { prompt, label, from } = current;
  const details = { name: prompt.name, label, from: from ? positionOf(from) : null, to: to ?? null, forced };
  return { action, subjectId: prompt.id, details };
}
