import type { GenerationRequest, Preview, PromptVersion, RunResult } from "../../client/index.ts";
import type { Access } from "../app/access.ts";
import { Store } from "../store.ts";
import { follow } from "../stream.ts";
import { type Inputs, keyOf, requestFor, type TrialSetup } from "./inputs.ts";

/** One run from the playground, as far as it has got. */
export interface Trial {
  /** `keyOf` the setup that it ran. */
  key: string;
  version: PromptVersion | undefined;
  inputs: Inputs;
  running: boolean;
  text: string;
  request?: GenerationRequest;
  /** Taken just before the run, as a result does not list its blocks. */
  preview?: Preview;
  result?: RunResult;
  error?: unknown;
}

/** The latest run of each column. The evidence view reads them too. */
export const trials = new Store<Trial[]>([]);

let current = new AbortController();

export function stopTrials(): void {
  current.abort();
}

export async function startTrials(access: Access, setups: TrialSetup[], inputs: Inputs): Promise<void> {
  if (trials.value.some((trial) => trial.running)) return;
  current = new AbortController();
  trials.set(
    setups.map((setup) => ({
      key: keyOf(setup),
      version: setup.version,
      inputs,
      running: true,
      text: "",
    })),
  );
  await Promise.all(setups.map((setup, column) => runTrial(access, setup, inputs, column)));
}

async function runTrial(
  { client, can }: Access,
  setup: TrialSetup,
  inputs: Inputs,
  column: number,
): Promise<void> {
  const { signal } = current;
  const update = (change: Partial<Trial>): void =>
    trials.set(trials.value.map((trial, index) => (index === column ? { ...trial, ...change } : trial)));
  try {
    const request = requestFor(setup, inputs);
    update({ request, preview: can("read") ? await client.preview({ ...request, signal }) : undefined });
    const answer = await client.completion({ ...request, signal });
    const result = await follow(answer, (text) => update({ text }));
    update({ result, text: result.text, running: false });
  } catch (error) {
    update({ error, running: false });
  }
}
