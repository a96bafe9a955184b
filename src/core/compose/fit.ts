import type { Quotable } from "../documents/document.ts";
import { PreambleError } from "../errors.ts";
import { type Block, sourcesIn, tokensOf } from "../request/block.ts";
import type { BudgetReport } from "../result/budget-report.ts";
import type { ContextBudget } from "./budget/budget.ts";
import type { Part, Section } from "./budget/section.ts";
import { type Fittable, untrimmed } from "./content/content.ts";
import { documentContent } from "./content/documents.ts";
import { historyContent } from "./content/history.ts";
import { imageContent } from "./content/images.ts";
import { inputContent } from "./content/input.ts";
import { toolResultContent } from "./content/tool-results.ts";
import type { Draft } from "./draft.ts";
import { dropThinking, hasStaleThinking } from "./history/thinking.ts";
import { messageBlocks } from "./message-blocks.ts";
import { systemBlocks } from "./system-blocks.ts";

/** The parts of a request that do not come from its draft. They are never trimmed. */
interface Fixed {
  formatTokens: number;
  tag: string | undefined;
  repairs: Block[];
}

export interface Fitted {
  /** The whole request, in order. */
  blocks: Block[];
  /** The new user message. */
  sent: Block[];
  /** Untrusted text as far as the model sees it, for grounding. */
  quotable: Quotable[];
  turnsCut: number;
  report: BudgetReport;
}

/** Gives every section its room, trims what must be trimmed, and wraps what is untrusted. */
export async function fit(draft: Draft, fixed: Fixed, budget: ContextBudget): Promise<Fitted> {
  try {
    return await fitContent(draft, fixed, budget);
  } catch (error) {
    if (!(draft.loop && error instanceof PreambleError && error.code === "budget_exceeded")) throw error;
    // Inside a tool loop nothing before the model's thinking may change. Turned into text, the loop can be trimmed.
    return fitContent({ ...draft, loop: undefined }, fixed, budget);
  }
}

async function fitContent(draft: Draft, fixed: Fixed, budget: ContextBudget, firstTurn = 0): Promise<Fitted> {
  const { formatTokens, tag, repairs } = fixed;
  const history = historyContent(draft);
  const images = await imageContent(draft);
  const toolResults = toolResultContent(draft);
  const documents = await documentContent(draft, firstTurn);
  const input = await inputContent(draft);

  const contents = [history, images, toolResults, documents, input, untrimmed("repair", repairs)];
  const wanted = contents.flatMap((content) => content.sections);
  // A session always has the trust instruction, so that a later document does not change its prefix.
  const hasUntrusted =
    draft.call.conversation !== undefined ||
    draft.documents.length > 0 ||
    wanted.some((section) => "untrusted" in section);
  const system = await systemBlocks(draft, { tag, hasUntrusted });
  const messages = await messageBlocks(draft);
  if (await hasStaleThinking(draft, [...system, ...messages]))
    return fitContent(dropThinking(draft), fixed, budget);
  const sections: Section[] = [
    { name: "output format", tokens: formatTokens },
    ...system.map(({ name, tokens }) => ({ name, tokens })),
    { name: "messages", tokens: tokensOf(messages) },
    ...wanted,
  ].filter((section) => "text" in section || section.tokens > 0);
  const { parts, report } = budget.place(sections);
  // A document that was replaced by a note must be sent after all, if the turn that holds it is left out.
  if (documents.oldestTurn < history.turnsCut()) return fitContent(draft, fixed, budget, history.turnsCut());
  const partsBySection = new Map(sections.map((section, index) => [section, parts[index]]));
  const partOf = (section: Section): Part => {
    const part = partsBySection.get(section);
    if (!part) throw new Error(`The section "${section.name}" was not given to the budget.`);
    return part;
  };

  // The provider wants tool results first in their message.
  const message = [toolResults, images, documents, input].map((content) => content.toBlocks(partOf));
  const sent = (await Promise.all(message)).flat();
  const untrustedIn = ({ sections }: Fittable): Quotable[] =>
    sections.flatMap((section) =>
      "text" in section && section.untrusted ? { id: section.untrusted.id, text: partOf(section).kept } : [],
    );
  const past = await history.toBlocks(partOf);
  const quotable = [
    ...untrustedIn(toolResults),
    ...sourcesIn(sent),
    ...untrustedIn(input),
    ...sourcesIn(past).reverse(),
  ];
  const blocks = [...system, ...messages, ...past, ...sent, ...repairs];
  return { blocks, sent, quotable, turnsCut: history.turnsCut(), report };
}
