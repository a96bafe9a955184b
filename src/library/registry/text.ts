import { untrustedDocument } from "../../core/compose/trust/wrap.ts";
import type { JsonObject } from "../../core/lib/json.ts";
import type { Prompt } from "../../core/prompts/prompt.ts";
import { type RenderedText, render } from "../../core/prompts/render.ts";

export interface RenderedPrompt {
  /** `name@vN+fingerprint` */
  ref: string;
  /** Included text, then the prompt's own. Like the next two, "" when there is none. */
  system: string;
  examples: string;
  /** With untrusted values wrapped. */
  template: string;
  /** Those three, with a blank line between. */
  text: string;
}

/** For reading, or for a caller with a model client of their own. A run lays the pieces out itself. */
export function renderToText(prompt: Prompt, variables: JsonObject): RenderedPrompt {
  const { examples, ...rendered } = render(prompt, variables);
  const system = paragraphs([...prompt.included.map((entry) => entry.system), wrapped(rendered.system)]);
  const template = wrapped(rendered.template);
  return { ref: prompt.ref, system, examples, template, text: paragraphs([system, examples, template]) };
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
