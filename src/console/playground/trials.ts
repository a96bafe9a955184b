import type { RunResult } from "../../client/index.ts";
import type { Access } from "../app/access.ts";
import { fromKeptDocuments, toKeptDocuments } from "../documents/kept-documents.ts";
import { follow } from "../stream.ts";
import { TabStore, useTabStore } from "../tab-store.ts";
import { describeError, isUnanswered } from "../ui/describe-error.ts";
import { inputs as form, type Inputs, keyOf, requestFor, type TrialSetup } from "./inputs.ts";

/** One run from the playground, as far as it has got. */
export interface Trial {
  setup: TrialSetup;
  inputs: Inputs;
  /** A trial is `interrupted` by a reload or a lost connection, so the page never hears how its call ended. */
  status: "running" | "answered" | "failed" | "stopped" | "interrupted";
  text: string;
  result?: RunResult;
  error?: unknown;
}

/** The latest run of each column. */
const trials = new TabStore<Trial[]>("answers", [], {
  isExpendable: true,
  toKept: (all, withDocuments) => all.map((trial) => toKept(trial, withDocuments)),
  fromKept: (all) => all.map(fromKept),
});

function toKept({ inputs, status, result, error, ...trial }: Trial, withDocuments: boolean): Trial {
  return {
    ...trial,
    inputs: { ...inputs, documents: toKeptDocuments(inputs.documents, form.value.documents, withDocuments) },
    status: status === "running" ? "interrupted" : status,
    result: withDocuments ? result : result && { ...result, sent: undefined, documents: undefined },
    // The reload itself may be what broke the connection.
    error: status === "failed" ? describeError(error) : undefined,
  };
}

function fromKept({ inputs, ...trial }: Trial): Trial {
  return {
    ...trial,
    inputs: { ...inputs, documents: fromKeptDocuments(inputs.documents, form.value.documents) },
  };
}

export function useTrials(): Trial[] {
  // A kept trial may refer to the form, so that is taken up first.
  useTabStore(form);
  return useTabStore(trials);
}

let current = new AbortController();

export function stopTrials(): void {
  current.abort();
}

/** Each setup's trial. One that ran another prompt, version or agent is not its own. */
export function trialsOf(setups: TrialSetup[], all: Trial[]): (Trial | undefined)[] {
  return setups.map((setup, column) => {
    const trial = all[column];
    return trial && keyOf(trial.setup) === keyOf(setup) ? trial : undefined;
  });
}

/** True while Run would only repeat what is under way. */
export function isUnderWay(shown: (Trial | undefined)[]): boolean {
  return shown.every(Boolean) && shown.some((trial) => trial?.status === "running");
}

/**
 * Takes the place of the earlier trials, and stops any that still run.
 * A run has no idempotency key: one that had would go on for ten seconds after Stop.
 */
export async function startTrials(access: Access, setups: TrialSetup[], inputs: Inputs): Promise<void> {
  if (isUnderWay(trialsOf(setups, trials.value))) return;
  stopTrials();
  current = new AbortController();
  trials.set(setups.map((setup) => ({ setup, inputs, status: "running", text: "" })));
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
    // A file's quotes are placed in the text that the server read from it.
    const documents = request.documents?.map((each) => ({ ...each, returnText: each.data !== undefined }));
    const answer = await client.completion({ ...request, documents, returnRequest: can("read"), signal });
    const result = await follow(answer, (text) => update({ text }));
    update({ result, text: result.text, status: "answered" });
  } catch (error) {
    if (signal.aborted) update({ status: "stopped" });
    else update({ status: isUnanswered(error) ? "interrupted" : "failed", error });
  }
}
