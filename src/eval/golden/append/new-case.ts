import type { RunWithText } from "../../../contract/runs.ts";
import { CallOptions } from "../../../core/call.ts";
import type { Document } from "../../../core/documents/document.ts";
import type { JsonObject } from "../../../core/lib/json.ts";
import { jsonIn } from "../../../core/lib/json-exact.ts";
import { type AsGeneration, asGeneration } from "../../../core/messages/as-generation.ts";
import { warnIfIncomplete } from "../../../core/result/incomplete.ts";
import type { RunContent } from "../../../core/result/run-content.ts";

// The console makes cases too, so this file imports nothing from Node.

/** A case as a JSON golden set has it. A document is given in place, or by its path. */
export interface NewCase<Source = object> {
  id: string;
  unconfirmed: true;
  notes: string;
  variables?: JsonObject;
  question?: string;
  documents: Source[];
  /** The run's own answer, for a person to correct. */
  expected?: unknown;
  assert?: { toolCalled: { name: string; input: unknown }[] };
}

/** The case that repeats a run, or why there can be none. A case is one call to a stored prompt, with no history. */
export function caseFromRun(run: RunWithText, content: RunContent): NewCase<Document> | { obstacle: string } {
  const { call, turn, answer } = content;
  if (turn?.earlierTurns) return { obstacle: "it rests on earlier turns of a chat" };
  if (turn?.images.length) return { obstacle: "it has images" };
  if (!run.messagesApi) {
    const ownOutput = call.output?.type === "object" ? "schema" : "output settings";
    return caseOf(run, content, call.output ? [ownOutput] : []);
  }

  const repeat = asGeneration(content);
  if (!repeat) return { obstacle: "its body was too large to keep, or is not valid" };
  const obstacle = obstacleTo(repeat, content);
  if (obstacle) return { obstacle };
  // That route passes the provider's reply on as it is, so an object is still text.
  // There is no object in an answer that was cut short, or that only calls a tool.
  const { ownSetup } = repeat;
  const read = hasSchema(run, ownSetup) ? { ...answer, object: jsonIn(answer.text) } : answer;
  return caseOf(run, { ...content, call: repeat.call, answer: read }, ownSetup);
}

/** One case that cannot be sent would stop the whole golden set. */
function obstacleTo({ call, leftOut }: AsGeneration, { followsTemplate }: RunContent): string | undefined {
  if (leftOut.length > 0) return `it rests on its ${leftOut.join(" and ")}`;
  if (!followsTemplate && !call.question?.trim() && !call.documents?.length)
    return "it has nothing to answer";
  const [issue] = CallOptions.safeParse(call).error?.issues ?? [];
  return issue && `its input at /${issue.path.join("/")} is larger than a generation takes`;
}

function hasSchema(run: RunWithText, ownSetup: string[]): boolean {
  return run.outputFields.length > 0 || ownSetup.includes("schema");
}

function caseOf(
  run: RunWithText,
  { call, answer, error }: RunContent,
  ownSetup: string[],
): NewCase<Document> {
  const scores = Object.entries(run.scores).map(([name, value]) =>
    [`Score ${name}: ${value}.`, Object.hasOwn(run.scoreComments, name) ? run.scoreComments[name] : []]
      .flat()
      .join(" "),
  );
  const tools = (answer.toolCalls ?? []).map(({ name }) => `It called the tool ${name}.`);
  const { stopReason } = run;
  const [shortfall] = stopReason ? warnIfIncomplete({ stopReason, text: answer.text }, false) : [];
  const failure = error ?? shortfall?.message;
  const notes = [
    `From ${run.promptRef ?? "no prompt"} on ${run.startedAt.slice(0, 10)}.`,
    scores,
    tools,
    ownSetup.map((part) => `The call brought its own ${part}.`),
    failure ?? [],
  ];
  return {
    id: run.id,
    unconfirmed: true,
    notes: notes.flat().join(" "),
    variables: Object.keys(call.variables ?? {}).length > 0 ? call.variables : undefined,
    question: call.question,
    documents: call.documents ?? [],
    ...(failure === undefined && expectationOf(answer, hasSchema(run, ownSetup))),
  };
}

/** Text beside a tool call is only a remark. A prompt with a schema takes no assertion about tools. */
function expectationOf(
  { text, object, toolCalls = [] }: RunContent["answer"],
  isObject: boolean,
): Pick<NewCase, "expected" | "assert"> {
  if (isObject || object !== undefined) return { expected: object };
  if (toolCalls.length === 0) return { expected: text || undefined };
  return { assert: { toolCalled: toolCalls.map(({ name, input }) => ({ name, input })) } };
}
