import type { GenerationRequest, PromptVersion, RunResult } from "../../client/index.ts";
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
  result?: RunResult;
  error?: unknown;
}

/** The latest run of each column. The evidence view reads them too. */
export const trials = new Store<Trial[]>([]);

let current = new AbortController();

export function stopTrials(): void {
  current.abort();
}

/** Each setup's trial. One that ran another prompt, version or agent is not its own. */
export function trialsOf(setups: TrialSetup[], all: Trial[]): (Trial | undefined)[] {
  return setups.map((setup, column) => (all[column]?.key === keyOf(setup) ? all[column] : undefined));
}

/** True while Run would only repeat what is under way. */
export function isUnderWay(shown: (Trial | undefined)[]): boolean {
  return shown.every(Boolean) && shown.some((trial) => trial?.running);
}

/** Takes the place of the earlier trials, and stops any that still run. */
export async function startTrials(access: Access, setups: TrialSetup[], inputs: Inputs): Promise<void> {
  if (isUnderWay(trialsOf(setups, trials.value))) return;
  stopTrials();
  current = new AbortController();
  trials.set(
    setups.map((setup) => ({ key: keyOf(setup), version: setup.version, inputs, running: true, text: "" })),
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
  function update(change: Partial<Trial>): void {
    if (signal !== current.signal) return;
    trials.set(trials.value.map((trial, index) => (index === column ? { ...trial, ...change } : trial)));
  }
  try {
    const request = requestFor(setup, inputs);
    update({ request });
    // A file's quotes are placed in the text that the server read from it.
    const documents = request.documents?.map((each) => ({ ...each, returnText: each.data !== undefined }));
    const answer = await client.completion({ ...request, documents, returnRequest: can("read"), signal });
    const result = await follow(answer, (text) => update({ text }));
    update({ result, text: result.text, running: false });
  } catch (error) {
    update({ error, running: false });
  }
}
