import type { RunWithText } from "../contract/runs.ts";
import { PreambleError } from "../core/errors.ts";
import { type Judged, Judgement, judgeCall } from "../core/judge/judge.ts";
import type { RunContent } from "../core/result/run-content.ts";
import type { RunRecord } from "../core/result/run-record.ts";
import { run } from "../core/run.ts";
import { logError } from "../log.ts";
import { JudgeLimit } from "../store/judges/limit.ts";
import { judgeOfRun, saveJudgement, takeSample } from "../store/judges/sample.ts";
import { readContent } from "../store/ledger/content.ts";
import { findRun } from "../store/ledger/runs.ts";
import type { Bindings, Isolate } from "./isolate.ts";

/** Has a sampled run scored by its prompt's judge. It throws, to be tried again, only while nothing has been spent. */
export async function judgeRun(env: Bindings, runId: string, now: number, isolate: Isolate): Promise<void> {
  const { provider, settings } = await isolate.deployment(env);
  const judge = await judgeOfRun(env.DB, runId);
  const sampled = judge && (await findRun(env.DB, judge.account_id, runId));
  const content = sampled && (await readContent(env.KV, sampled, now).catch(ignoreNotFound));
  if (!(await takeSample(env.DB, runId)) || !judge || !sampled) return;

  const limit = new JudgeLimit(env.DB, judge, now);
  const judged = content && judgedOf(sampled, content);
  if (!judged) return limit.settle("failed", undefined);

  let call: RunRecord | undefined;
  const record = (ended: RunRecord): void => {
    call = ended;
  };
  const outcome = await run(judgeCall(judge, judged), { provider, catalog: settings.catalog, limit, record })
    .then(({ object }) => saveJudgement(env.DB, runId, judge.name, Judgement.parse(object)))
    .then(
      () => "scored" as const,
      (error) => {
        const { code } = PreambleError.from(error);
        if (code === "spend_limit_reached") return "over_limit";
        // The error's message can repeat what was judged.
        logError("judge_failed", undefined, { runId, code });
        return "failed";
      },
    );
  await limit.settle(outcome, call);
}

function ignoreNotFound(error: unknown): undefined {
  if (PreambleError.from(error).code !== "not_found") throw error;
  return undefined;
}

/** Undefined if the judge would see only a part of the message that was answered. */
function judgedOf(
  { messagesApi, text }: RunWithText,
  { call, turn, answer }: RunContent,
): Judged | undefined {
  if (turn?.images.length || (messagesApi && text?.truncated)) return undefined;
  const toolResults = (turn?.toolResults ?? []).map((result) => ({ text: JSON.stringify(result) }));
  return {
    input: messagesApi
      ? { question: text?.input }
      : { ...call, documents: [...(call.documents ?? []), ...toolResults] },
    answer: answer.object ?? answer.text,
    toolCalls: answer.toolCalls,
  };
}
