import { setTimeout as sleep } from "node:timers/promises";
import type { GenerationRequest, Preamble } from "../../client/index.ts";
import type { Call } from "../../core/call.ts";
import { PreambleError } from "../../core/errors.ts";
import { compilePrompt, type Prompt } from "../../core/prompts/prompt.ts";
import type { RunResult } from "../../core/result/result.ts";
import { badInput } from "../bad-input.ts";
import type { Target } from "./target.ts";

/** Temporary refusals that cost nothing, so they are safe to retry. The client itself never retries. */
const WORTH_WAITING = new Set(["rate_limited", "service_unavailable", "provider_rate_limited"]);
const MAX_RETRIES = 4;

/** Stored prompts, run by a deployment as any app's calls are. */
export async function remoteTarget(client: Preamble, agentId = "default"): Promise<Target> {
  // A preview is free, and its signature changes with the agent's instructions, tools, model and effort.
  const { simulated, prefixSignature } = await client.preview({ agentId, prompt: "Hello" });
  const { id, version } = await client.agents.get(agentId);

  function bodyOf(call: Call): GenerationRequest {
    const { prompt, variables, question, documents, output, maxTokens, budget } = call;
    // The full reference, so that a label that moves during a run cannot mix two versions.
    const promptId = prompt?.ref;
    return { agentId, version, promptId, variables, question, documents, output, maxTokens, budget };
  }

  async function prompt(reference: string): Promise<Prompt> {
    const { name, version, definition, included, ref, hash, fingerprint } =
      await client.prompts.resolve(reference);
    return { ...(await compilePrompt({ name, version, definition, included })), ref, hash, fingerprint };
  }

  async function generate(call: Call, retry = 0): Promise<RunResult> {
    try {
      return await client.generate(bodyOf(call));
    } catch (error) {
      const waits =
        error instanceof PreambleError && WORTH_WAITING.has(error.code) && !error.details?.attempts;
      if (!waits || retry === MAX_RETRIES) throw error;
      await sleep(1000 * Math.min(60, Number(error.details?.retryAfterSeconds ?? 4 ** retry)));
      return generate(call, retry + 1);
    }
  }

  return {
    identity: { id, version, prefixSignature, simulated },
    simulated,
    prompt,
    preview: (call) => client.preview(bodyOf(call)),
    async run(call, { onText } = {}) {
      if (!onText) return generate(call);
      const answer = await client.completion(bodyOf(call));
      // The result reports whatever ends the stream early.
      await answer.textStream.pipeTo(new WritableStream({ write: onText })).catch(() => {});
      return answer.result;
    },
    batch() {
      throw badInput("A deployment does not use Message Batches. Leave out --url or --batch.");
    },
  };
}
