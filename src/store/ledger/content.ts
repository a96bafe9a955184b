import type { KVNamespace } from "@cloudflare/workers-types";
import type { RunWithText } from "../../contract/runs.ts";
import { PreambleError } from "../../core/errors.ts";
import { parseJson } from "../../core/lib/json-exact.ts";
import type { RunContent } from "../../core/result/run-content.ts";
import { logError } from "../../log.ts";
import { sleep } from "../sleep.ts";

/** KV takes one write a second to a key. */
const PAUSES_MS = [1_500, 5_000];
/** By this long after a run, its content has been written and has spread. */
const SPREAD_MS = 180_000;

/** The triggers on `runs` leave a tombstone of this name when a run's text goes, and the sweep deletes the key. */
const keyOf = (runId: string): string => `runs/${runId}`;

/** Never rejects. The expiry is for content whose row never reaches the ledger, and so leaves no tombstone. */
export async function keepContent(
  kv: KVNamespace,
  runId: string,
  content: RunContent,
  retentionDays: number | undefined,
): Promise<void> {
  const expirationTtl = retentionDays && Math.min(Math.ceil((retentionDays + 1) * 86_400), 2 ** 31 - 1);
  for (const pause of [0, ...PAUSES_MS]) {
    if (pause) await sleep(pause);
    try {
      return await kv.put(keyOf(runId), JSON.stringify(content), { expirationTtl });
    } catch (error) {
      logError("content_write_failed", error, { runId });
    }
  }
}

/** Takes the run as the ledger has it now, so that what is erased is never served while KV still holds it. */
export async function readContent(kv: KVNamespace, run: RunWithText, now: number): Promise<RunContent> {
  if (!run.hasContent) {
    const message = `Run ${run.id} has no content. It is kept for calls made while the account has keepText set, and never for a request in a batch.`;
    throw new PreambleError("not_found", message);
  }
  const json = await kv.get(keyOf(run.id));
  if (json !== null) return parseJson(json);
  if (now > Date.parse(run.startedAt) + run.durationMs + SPREAD_MS) {
    throw new PreambleError("not_found", `The content of run ${run.id} could not be stored, or has expired.`);
  }
  throw new PreambleError(
    "service_unavailable",
    `The content of run ${run.id} cannot be read yet. Try again in a minute.`,
    {
      details: { retryAfterSeconds: 60 },
    },
  );
}
