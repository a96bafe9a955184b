import { resolve } from "node:path";
import { toUsd } from "../../core/models/cost.ts";
import { count, usd } from "../../eval/format/values.ts";
import { hashJson } from "../../eval/golden/case.ts";
import { buildCall } from "../call/build-call.ts";
import { openTarget } from "../call/open-target.ts";
import { showProgress } from "../eval/progress.ts";
import { EXIT, note, printJson } from "../output.ts";
import { makeStateFolder } from "../state-folder.ts";
import { answerDocument } from "./answer-document.ts";
import { listDocuments } from "./documents.ts";
import { openEndpoint } from "./endpoint.ts";
import { estimateCost } from "./estimate.ts";
import type { BatchOptions } from "./options.ts";
import { planBatch } from "./plan.ts";
import { readQuestions } from "./questions.ts";
import { ResultsFile } from "./results-file.ts";
import { Scheduler } from "./scheduler.ts";
import { BatchState } from "./state.ts";

const SHOWN_FAILURES = 10;

/** Asks each question of each document, and writes one row for each pair. */
export async function batch(reference: string, paths: string[], options: BatchOptions): Promise<void> {
  const target = await openTarget(options);
  const endpoint = await openEndpoint(options, target);
  const call = { ...(await buildCall(target, reference, options)), agent: endpoint.agent };
  const results = new ResultsFile(options.out, call);
  const documents = await listDocuments(paths, options);
  const questions = await readQuestions(options.questions, call.prompt);
  const plan = await planBatch(call, questions, documents.length, endpoint.context);

  const total = documents.length * questions.length;
  const { inputNano, outputNano } = await estimateCost(plan, documents);
  if (target.simulated)
    note("SIMULATED: there is no ANTHROPIC_API_KEY, so these answers are from the simulator, not a model.");
  note(
    `${call.prompt.ref} on ${plan.model.id}: ${count(documents.length, "document")} × ${count(questions.length, "question")}`,
  );
  note(
    `Estimate: ${usd(toUsd(inputNano))} of input, and ${usd(toUsd(outputNano))} for every 100 tokens in the average answer.`,
  );
  if (options.dryRun) return;

  await results.prepare();
  const name = hashJson([resolve(options.out), endpoint.identity]).slice(0, 16);
  const state = new BatchState(await makeStateFolder(`batches/${name}`), options.fresh);
  note(
    "Batches can take hours. It is safe to interrupt: the same command goes on, and pays for nothing twice.",
  );
  const progress = await showProgress(call.prompt.ref, total);
  const summary = {
    out: options.out,
    answered: 0,
    failed: 0,
    costUsd: 0 as number | null,
    simulated: target.simulated,
  };
  const failures = new Set<string>();

  const scheduler = new Scheduler(endpoint, state, async (document, send) => {
    const rows = await answerDocument(plan, endpoint, document, state, send);
    if (!rows) return;
    state.saveRows(document.key, results.format(rows));
    for (const { file, error, costUsd } of rows) {
      summary[error ? "failed" : "answered"]++;
      summary.costUsd = costUsd === null || summary.costUsd === null ? null : summary.costUsd + costUsd;
      if (error && failures.size < SHOWN_FAILURES) failures.add(`failed: ${file}: ${error.message}`);
      progress.advance();
    }
  });
  await scheduler.run(documents, plan.sharesPrefix).finally(progress.stop);
  await results.write(state.rowsOf(documents.map(({ key }) => key)));
  state.close({ finished: summary.failed === 0 });

  for (const failure of failures) note(failure);
  note(
    `${count(summary.answered)} answered and ${count(summary.failed)} failed, for ${usd(summary.costUsd)}. The results are in ${options.out}`,
  );
  if (options.json) printJson(summary);
  if (summary.failed === 0) return;
  note("Mend the cause and run the same command again. What was answered is not paid for twice.");
  process.exitCode = EXIT.gateFailed;
}
