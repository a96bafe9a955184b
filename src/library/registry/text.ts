import { untrustedDocument } from "../../core/compose/trust/wrap.ts";
import type { JsonObject } from "../../core/lib/json.ts";
import type { PromptMessage } from "../../core/prompts/definition.ts";
import type { Prompt } from "../../core/prompts/prompt.ts";
import { type RenderedText, render } from "../../core/prompts/render.ts";

export interface RenderedPrompt {
  /** `name@vN+fingerprint` */
  ref: string;
  /** Included text, then the prompt's own. Like `examples` and `template`, "" when there is none. */
  system: string;
  examples: string;
  /** The turns before the template, if the prompt has any. */
  messages?: PromptMessage[];
  /** With untrusted values wrapped. */
  template: string;
  /** All of those, with a blank line between. If there are turns, each starts with its marker line, as in a file. */
  text: string;
}

/** For reading, or for a caller with a model client of their own. A run lays the pieces out itself. */
export function renderToText(prompt: Prompt, variables: JsonObject): RenderedPrompt {
  const { examples, ...rendered } = render(prompt, variables);
  const system = paragraphs([...prompt.included.map((entry) => entry.system), wrapped(rendered.system)]);
  const template = wrapped(rendered.template);
  const messages = rendered.messages?.flatMap(({ role, text }) => (/\S/.test(text) ? { role, text } : []));
  const turns = messages
    ? [...messages, { role: "user", text: template }].map(
        ({ role, text }) => text && `<!-- ${role} -->\n${text}`,
      )
    : [template];
  const text = paragraphs([system, examples, ...turns]);
  return { ref: prompt.ref, system, examples, ...(messages && { messages }), template, text };
}

function wrapped(text: RenderedText | undefined): string {
  const pieces = text ? [text.head, ...text.rest] : [];
  return pieces
    .map((piece) =>
      typeof piece === "string" ? piece : untrustedDocument(piece.text, { id: piece.untrusted }),
    )
    .join("");
}

function paragraphs(texts: string[]): string {
  return texts.filter(Boolean).join("\n\n");
}
