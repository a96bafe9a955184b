import type { Preamble, RunContent } from "../../client/index.ts";
import type { AsGeneration } from "../../core/messages/as-generation.ts";
import type { Query } from "../address.ts";
import { unlessGone } from "../editor/unless-gone.ts";
import { json, plural } from "../format.ts";
import { type Inputs, NO_INPUTS } from "./inputs.ts";

export interface LoadedRun {
  /** The address's choice of prompt, version and agent. */
  setup: Query;
  /** Absent when the call cannot be shown. */
  inputs?: Inputs;
  /** How the playground's call differs from the run's. */
  caveats: string[];
}

export async function loadRun(client: Preamble, id: string, signal: AbortSignal): Promise<LoadedRun> {
  const run = await client.runs.get(id, { signal });
  const { promptId, promptVersion, agentId } = run;
  const [content, agent, version] = await Promise.all([
    run.hasContent ? unlessGone(client.runs.content(id, { signal })) : undefined,
    unlessGone(client.agents.get(agentId, { signal })),
    promptId && promptVersion
      ? unlessGone(client.prompts.versions.get(promptId, promptVersion, { signal }))
      : undefined,
  ]);
  // Imported late, since its Zod schemas would nearly double the playground's first load.
  const relayed =
    run.messagesApi && content
      ? (await import("../../core/messages/as-generation.ts")).asGeneration(content)
      : undefined;
  const call = run.messagesApi ? relayed?.call : content?.call;
  const caveats = [
    !content &&
      "Its call was not kept. Calls are kept while “Keep each run's input and answer” is on in Settings.",
    content && !call && "Its body was too large to keep, or is not valid.",
    relayed && differencesOf(relayed, run.model),
    relayed &&
      (agent?.instructions || agent?.tools?.length) &&
      "The playground adds its agent's instructions and tools, which that route never does.",
    promptId && !version && `Its prompt, ${run.promptRef}, has been deleted. Choose another.`,
    !agent && "Its agent has been deleted.",
    agent &&
      agent.version !== run.agentVersion &&
      `It ran v${run.agentVersion} of its agent, which is now at v${agent.version}.`,
    content?.turn && leftOutOf(content.turn),
  ];
  return {
    setup: { prompt: version?.promptId, a: version?.version, b: null, agent: agent?.id },
    inputs: call && inputsOf(call),
    caveats: caveats.filter((caveat): caveat is string => Boolean(caveat)),
  };
}

function differencesOf({ leftOut, ownSetup }: AsGeneration, model: string): string {
  const parts = [...leftOut, ...ownSetup, `settings, such as the model ${model}`];
  return `It came through /v1/messages, and this leaves out its ${new Intl.ListFormat("en").format(parts)}.`;
}

function leftOutOf({ earlierTurns, toolResults, images }: NonNullable<RunContent["turn"]>): string {
  const parts = [
    earlierTurns > 0 && plural(earlierTurns, "earlier turn"),
    toolResults.length > 0 && plural(toolResults.length, "tool result"),
    images.length > 0 && plural(images.length, "image"),
  ].filter(Boolean);
  return parts.length > 0 ? `It was a chat turn, and this leaves out its ${parts.join(" and ")}.` : "";
}

function inputsOf(call: RunContent["call"]): Inputs {
  const { variables = {}, question = "", documents = [], budget, maxTokens, cache, output } = call;
  return {
    ...NO_INPUTS,
    // An empty box means "not sent", so an empty string is written as JSON.
    variables: Object.entries(variables).map(([name, value]) =>
      typeof value === "string" && value
        ? { name, text: value, isJson: false }
        : { name, text: json(value), isJson: true },
    ),
    question,
    documents: documents.map((document, index) => ({
      ...document,
      id: document.id ?? String(index + 1),
      pasted: Boolean(document.text),
    })),
    quotes: false,
    window: String(budget?.window ?? ""),
    safetyMargin: String(budget?.safetyMargin ?? ""),
    maxTokens: String(maxTokens ?? ""),
    cache: JSON.stringify(cache) ?? "",
    output: json(output),
  };
}
