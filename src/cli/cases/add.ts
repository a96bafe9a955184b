import pMap from "p-map";
import type { Preamble, Run } from "../../client/index.ts";
import { PreambleError } from "../../core/errors.ts";
import { badInput } from "../../eval/bad-input.ts";
import { oneLine } from "../../eval/format/values.ts";
import { appendCases, readCaseIds, writeDocuments } from "../../eval/golden/append/append.ts";
import { caseFromRun, type NewCase } from "../../eval/golden/append/new-case.ts";
import { CONCURRENCY, connect } from "../deployment.ts";
import type { DeploymentOptions } from "../options.ts";
import { EXIT, note, print, printJson } from "../output.ts";

interface Filters {
  prompt?: string;
  score?: string;
  maxScore?: number;
  maxGrounding?: number;
  status?: Run["status"];
  since?: string;
}

interface AddOptions extends DeploymentOptions, Filters {
  to: string;
  limit: number;
}

interface Skipped {
  id: string;
  reason: string;
}

const LOW_SCORE = 0.5;
/** A filter gives up after this many runs that cannot be cases, such as all from before `keepText` was set. */
const MAX_SKIPPED = 100;

export async function addRunsAsCases(runIds: string[], options: AddOptions): Promise<void> {
  const { to, limit, url, json, ...filters } = options;
  const isNamed = runIds.length > 0;
  if (isNamed ? Object.keys(filters).length > 0 : filters.prompt === undefined)
    throw badInput("Name the runs by their ids, or choose them with --prompt and any filters, but not both.");
  if (filters.maxScore !== undefined && filters.score === undefined)
    throw badInput("Say which score --max-score is about, as in --score helpful.");
  const present = await readCaseIds(to);
  const client = await connect(url);

  const cases: NewCase[] = [];
  const skipped: Skipped[] = [];
  async function take(ids: string[]): Promise<void> {
    for (const each of await pMap(ids, (id) => toCase(client, id, to), { concurrency: CONCURRENCY })) {
      if ("reason" in each) skipped.push(each);
      else cases.push(each);
    }
  }
  if (isNamed) {
    await take([...new Set(runIds)].filter((id) => !present.has(id)));
  } else {
    for await (const { id } of matchingRuns(client, filters)) {
      if (!present.has(id)) await take([id]);
      if (cases.length === limit || skipped.length === MAX_SKIPPED) break;
    }
  }
  if (cases.length > 0) await appendCases(to, cases);

  if (skipped.length > 0 && (isNamed || cases.length === 0)) process.exitCode = EXIT.couldNotRun;
  if (json) return printJson({ added: cases.map(({ id }) => id), skipped });
  for (const { id, reason } of skipped) note(oneLine(`Skipped ${id}: ${reason}`));
  print(`Added ${cases.length} new ${cases.length === 1 ? "case" : "cases"} to ${to}.`);
  if (cases.length > 0)
    note('Each expects what its run answered. Correct that, and then remove "unconfirmed".');
}

async function* matchingRuns(client: Preamble, filters: Filters): AsyncGenerator<Run> {
  const { prompt = "", score, maxScore = LOW_SCORE, maxGrounding, status, since } = filters;
  const { promptId, name, version } = await client.prompts.resolve(prompt);
  yield* client.runs.list({
    promptId,
    promptVersion: prompt === name || prompt === promptId ? undefined : version,
    ...(score !== undefined && { score, maxScore }),
    maxGrounding,
    status,
    from: since,
  });
}

/** Writes the run's documents at once, so that only a few are ever in memory. */
async function toCase(client: Preamble, id: string, goldenSet: string): Promise<NewCase | Skipped> {
  try {
    const run = await client.runs.get(id);
    const content = await client.runs.content(id);
    const made = caseFromRun(run, content);
    if ("obstacle" in made) return { id, reason: `A case cannot repeat it, since ${made.obstacle}.` };
    return await writeDocuments(goldenSet, made);
  } catch (error) {
    if (error instanceof PreambleError && ["not_found", "service_unavailable"].includes(error.code))
      return { id, reason: error.message };
    throw error;
  }
}
