import { FixedText } from "../compose/fixed-text.ts";
import type { ModelSettings } from "../models/settings-problem.ts";
import type { Fault } from "./breaks.ts";
import type { CallTrait } from "./call-traits.ts";
import type { Prompt } from "./prompt.ts";

/** Ends a list of names that was too long for the ledger to keep whole. */
export const MORE_NAMES = "…";

/** One way in which a prompt has been called with success. */
export interface CallShape {
  variables: string[];
  /** Empty for text. */
  outputFields: string[];
  /** A later turn of a session whose prefix this prompt fixed, or another did. It runs only the template. */
  laterTurn?: "own" | "other";
  messagesApi?: boolean;
  traits: CallTrait[];
  lastAt: number;
}

/** What a version takes and gives. */
export interface Contract {
  version: number;
  accepted: string[];
  required: string[];
  requiredByTemplate: string[];
  hasTemplate: boolean;
  hasSystem: boolean;
  /** Undefined for text. */
  outputFields: string[] | undefined;
  /** With cited fields, a call needs documents or one of these variables to quote from. Otherwise undefined. */
  quotable: string[] | undefined;
  /** False for an output that `/v1/messages` cannot honour. */
  suitsMessagesApi: boolean;
  settings: ModelSettings;
  fixedText: FixedText;
}

export async function contractOf(prompt: Prompt, ignored: string[] = []): Promise<Contract> {
  const { output, system, messages, template, untrusted = [], model, maxTokens, effort } = prompt.definition;
  const inTemplate = prompt.compiled.template?.variables ?? [];
  const object =
    output?.type === "object"
      ? await (await import("../output/compile.ts")).compileOutput(output)
      : undefined;
  const { cite, rules, groundingDrop = true } = object?.spec ?? {};
  return {
    version: prompt.version,
    accepted: [...prompt.variables, ...ignored],
    required: prompt.requiredVariables,
    requiredByTemplate: inTemplate.filter(({ required }) => required).map(({ name }) => name),
    hasTemplate: template !== undefined,
    hasSystem: system !== undefined || messages !== undefined || prompt.included.length > 0,
    outputFields: object?.fields,
    quotable:
      cite && groundingDrop
        ? untrusted.filter((name) => inTemplate.some((used) => used.name === name))
        : undefined,
    suitsMessagesApi: !object || Boolean(!cite && !rules && object.format && !object.envelope.wrapped),
    settings: { model, maxTokens, effort },
    fixedText: new FixedText(prompt),
  };
}

/** How `target` would fail each of the calls that `current` serves. */
export function incompatibilities<Call extends CallShape>(
  recorded: Call[],
  current: Contract,
  target: Contract,
): Fault<Call>[] {
  // A caller whose names were not all kept may depend on any that the current version has.
  const whole = (names: string[], all: string[] = []): string[] => (names.includes(MORE_NAMES) ? all : names);
  const calls = recorded.map((call) => ({
    ...call,
    variables: whole(call.variables, current.accepted),
    outputFields: whole(call.outputFields, current.outputFields),
  }));
  // Ignore calls that the current version would refuse too, unless that is all of them: they predate it.
  const served = calls.filter((call) => variableFaults(call, current).length === 0);
  const live = (served.length > 0 ? served : calls).toSorted((a, b) => a.lastAt - b.lastAt);
  return live.flatMap((call) =>
    [
      ...variableFaults(call, target),
      ...shapeFaults(call, current, target),
      ...outputFaults(call, current, target),
    ].map((fault) => ({ ...fault, version: target.version, calls: [call] })),
  );
}

type Mismatch = Pick<Fault<never>, "kind" | "name" | "message">;

function outputFaults(call: CallShape, current: Contract, target: Contract): Mismatch[] {
  const { version } = target;
  if (call.messagesApi) {
    const message = `Callers use /v1/messages, which cannot honour the rules, cited fields or schema of v${version}.`;
    const isNew = current.suitsMessagesApi && !target.suitsMessagesApi;
    return isNew ? [{ kind: "route_unsupported", name: null, message }] : [];
  }
  if (call.laterTurn || call.traits.includes("sources") || call.traits.includes("cite")) return [];
  const lacksSource = ({ quotable }: Contract): boolean =>
    quotable?.every((name) => !call.variables.includes(name)) ?? false;
  const message = `v${version} has cited fields, so it needs documents to quote from, which callers do not send.`;
  return lacksSource(target) && !lacksSource(current)
    ? [{ kind: "documents_needed", name: null, message }]
    : [];
}

function variableFaults({ variables, laterTurn }: CallShape, contract: Contract): Mismatch[] {
  const { version, accepted } = contract;
  const required = laterTurn ? contract.requiredByTemplate : contract.required;
  const unknown = variables.filter((name) => !accepted.includes(name));
  const missing = required.filter((name) => !variables.includes(name));
  return [
    ...unknown.map((name): Mismatch => {
      const message = `Callers send the variable "${name}", which v${version} does not use.`;
      return { kind: "variable_unknown", name, message };
    }),
    ...missing.map((name): Mismatch => {
      const message = `v${version} needs the variable "${name}", which ${laterTurn ? "later turns of chats" : "callers"} do not send.`;
      return { kind: "variable_missing", name, message };
    }),
  ];
}

function shapeFaults(
  { outputFields, laterTurn }: CallShape,
  current: Contract,
  target: Contract,
): Mismatch[] {
  const { version } = target;
  const faults: Mismatch[] = [];
  if (current.hasTemplate !== target.hasTemplate) {
    const message = target.hasTemplate
      ? `v${version} has a template, so it refuses the question that callers may send to v${current.version}.`
      : `v${version} has no template, so it needs a question, which callers of v${current.version} do not send.`;
    faults.push({ kind: "question_changed", name: null, message });
  }
  if (laterTurn === "other" && target.hasSystem && !current.hasSystem) {
    const message = `v${version} has system text or turns, so chats that began without this prompt can no longer use it.`;
    faults.push({ kind: "system_added", name: null, message });
  }

  // A field that the current version lacks came from the caller's own schema, or from an earlier release.
  const [before, after] = [new Set(current.outputFields), new Set(target.outputFields)];
  const lost = outputFields.filter((field) => before.has(field) && !after.has(field));
  if (!current.outputFields && target.outputFields && outputFields.length === 0) {
    const message = `Callers receive text, and v${version} answers with an object.`;
    faults.push({ kind: "output_changed", name: null, message });
  }
  for (const name of lost) {
    const message = `Callers receive the field "${name}", which v${version} does not give.`;
    faults.push({ kind: "field_removed", name, message });
  }
  return faults;
}
