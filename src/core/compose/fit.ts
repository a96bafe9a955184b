import { PreambleError } from "../errors.ts";
import { estimateTokens } from "../models/tokens/estimate.ts";
import type { Block, BlockKind } from "../request/block.ts";
import { digestOf, measureFixed } from "../request/measure.ts";
import type { BudgetReport, ContextBudget, Part, Section } from "./budget/budget.ts";
import type { Draft } from "./draft.ts";
import { type HistoryTurn, tokensOf, turnsToCut } from "./history/turns.ts";
import { headAndRest } from "./layout.ts";
import { outcomeBlocks, outcomeSection } from "./tool-outcomes.ts";

/** Lower wins: the caller's own variables, then documents, then old turns. */
const PRIORITY = { variable: 5, document: 10, history: Number.MAX_VALUE };

/** The parts of a request that are already counted. */
export interface Surroundings {
  formatTokens: number;
  prefix: Block[];
  history: HistoryTurn[];
  attachments: Block[];
  followUp: Block[];
}

export interface Fitted {
  /** The whole request, in order. */
  blocks: Block[];
  /** The new user message. */
  sent: Block[];
  /** Untrusted text as far as the model sees it, for grounding. */
  seen: { id: string; text: string }[];
  turnsCut: number;
  report: BudgetReport;
}

/** Gives every section its room, trims what must be trimmed, and wraps what is untrusted. */
export async function fit(draft: Draft, around: Surroundings, budget: ContextBudget): Promise<Fitted> {
  try {
    return await place(draft, around, budget);
  } catch (error) {
    if (!(draft.loop && error instanceof PreambleError && error.code === "budget_exceeded")) throw error;
    // Inside a tool loop nothing before the model's thinking may change. Told as text, the loop can be cut.
    return place({ ...draft, loop: undefined }, around, budget);
  }
}

async function place(draft: Draft, around: Surroundings, budget: ContextBudget): Promise<Fitted> {
  const { documents, input, model, toolOutcomes, loop } = draft;
  const { prefix, attachments, followUp } = around;
  const history = loop ?? around.history;
  const head = input.head ? await measureFixed(input.head, model) : undefined;
  const literal = input.rest.filter((piece) => typeof piece === "string").join("");
  const literalTokens = estimateTokens(literal, model);

  const untrusted = [
    ...toolOutcomes.map((outcome) => {
      return { ...outcomeSection(outcome), priority: PRIORITY.document, trimmable: !loop };
    }),
    ...documents.map(({ id, text, priority = PRIORITY.document, trimmable = true, minTokens }) => {
      return { name: `document:${id}`, text, priority, trimmable, minTokens, untrusted: { id } };
    }),
    ...input.rest.flatMap((piece) => {
      if (typeof piece === "string") return [];
      const { untrusted: id, text } = piece;
      return {
        name: `variable:${id}`,
        text,
        priority: PRIORITY.variable,
        trimmable: true,
        untrusted: { id },
      };
    }),
  ];

  let turnsCut = 0;
  const trimTo = (room: number): number => {
    turnsCut = turnsToCut(history, room);
    return tokensOf(history.slice(turnsCut).flat());
  };
  const before = withTokens([
    { name: "output format", tokens: around.formatTokens },
    ...prefix.map(({ name, tokens }) => ({ name, tokens })),
    {
      name: "history",
      tokens: tokensOf(history.flat()),
      // A tool's result means nothing without the question, so the two share the room.
      priority: toolOutcomes.length > 0 ? PRIORITY.document : PRIORITY.history,
      trimTo: loop ? undefined : trimTo,
    },
    { name: "attachments", tokens: tokensOf(attachments) },
  ]);
  const after = withTokens([
    { name: input.name, tokens: (head?.tokens ?? 0) + literalTokens },
    { name: "repair", tokens: tokensOf(followUp) },
  ]);
  const { parts, report } = budget.place([...before, ...untrusted, ...after]);

  const placed = parts.slice(before.length, before.length + untrusted.length);
  const firstVariable = toolOutcomes.length + documents.length;
  const sent = [
    ...(await outcomeBlocks(toolOutcomes, placed, loop !== undefined)),
    ...attachments,
    ...(await documentBlocks(placed.slice(toolOutcomes.length, firstVariable))),
    ...(await inputBlocks(draft, placed.slice(firstVariable), head?.tokens ?? 0, literalTokens)),
  ];
  return {
    blocks: [...prefix, ...history.slice(turnsCut).flat(), ...sent, ...followUp],
    sent,
    seen: untrusted.map((section, index) => ({ id: section.untrusted.id, text: placed[index]?.kept ?? "" })),
    turnsCut,
    report,
  };
}

function withTokens(sections: (Section & { tokens: number })[]): Section[] {
  return sections.filter((section) => section.tokens > 0);
}

function userBlock(kind: BlockKind, name: string, text: string, tokens: number, digest: string): Block {
  return { kind, name, place: "user", content: { type: "text", text }, tokens, digest };
}

function documentBlocks(parts: Part[]): Promise<Block[]> {
  const kept = parts.filter((part) => part.text);
  return Promise.all(
    kept.map(async ({ name, text, tokens }) =>
      userBlock("document", name, text, tokens, await digestOf(text)),
    ),
  );
}

async function inputBlocks(
  { input, model }: Draft,
  variables: Part[],
  headTokens: number,
  literalTokens: number,
): Promise<Block[]> {
  let next = 0;
  const joined = input.rest
    .map((piece) => (typeof piece === "string" ? piece : variables[next++]?.text))
    .join("");
  const [head, rest] = headAndRest(input.head, joined);
  const blocks: Block[] = [];
  if (head) {
    const { digest } = await measureFixed(head, model);
    blocks.push(userBlock("template_head", "template head", head, headTokens, digest));
  }
  if (/\S/.test(rest)) {
    const block = userBlock(
      "input",
      input.name,
      rest,
      literalTokens + tokensOf(variables),
      await digestOf(rest),
    );
    blocks.push({ ...block, variables: input.variables });
  }
  return blocks;
}
