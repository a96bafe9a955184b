import { totalInput } from "../../core/models/cost.ts";
import { assertComplete } from "../../core/result/incomplete.ts";
import type { RunResult } from "../../core/result/result.ts";
import { badInput } from "../../eval/bad-input.ts";
import { count, usd } from "../../eval/format/values.ts";
import { objectOutputOf } from "../../eval/target/target.ts";
import type { CallOptions } from "../options.ts";
import { note, printJson, write } from "../output.ts";
import { buildCall } from "./build-call.ts";
import { openTarget } from "./open-target.ts";

export type Wanted = "any" | "object";

const SIMULATED =
  "SIMULATED: there is no ANTHROPIC_API_KEY, so this answer is from the simulator, not a model.";

/** Makes one call. The answer goes to standard output, and the details of the run to standard error. */
export async function answer(reference: string, options: CallOptions, wants: Wanted): Promise<void> {
  const target = await openTarget(options);
  const call = await buildCall(target, reference, options);
  if (wants === "object" && !objectOutputOf(call)) {
    throw badInput(`${call.prompt.ref} answers in text. Give --schema, or use preamble run.`);
  }
  if (target.simulated) note(SIMULATED);

  const result = await target.run(call, { onText: options.json || objectOutputOf(call) ? undefined : write });
  if (options.json) {
    assertComplete(result);
    return printJson(result);
  }
  if (result.object !== undefined) printJson(result.object);
  else if (!result.text.endsWith("\n")) write("\n");
  for (const line of account(result)) note(line);
  assertComplete(result);
}

function account(result: RunResult): string[] {
  const { promptRef, model, usage, costUsd, cache, attempts, grounding, warnings, toolCalls } = result;
  const tries = attempts === undefined ? "" : `, ${count(attempts, "attempt")}`;
  return [
    ...(toolCalls ?? []).map(({ name, input }) => `tool call: ${name} ${JSON.stringify(input)}`),
    ...(grounding?.lines ?? []),
    ...(result.citations ?? []).map(
      ({ documentId, page, status, quote }) =>
        `${documentId}${page ? `, page ${page}` : ""}: ${status} -> ${JSON.stringify(quote)}`,
    ),
    ...warnings.map(({ message }) => `warning: ${message}`),
    `${promptRef} on ${model}: ${count(totalInput(usage))} tokens in, ${count(usage.outputTokens)} out, ${usd(costUsd)}${tries}, cache ${cache.outcome}`,
  ];
}
