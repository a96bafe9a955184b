import { LRUCache } from "lru-cache";
import { digest } from "./digest.ts";
import { invalid } from "./failure.ts";
import type { Turn } from "./request/conversation.ts";

/** Where a thinking block stands in its conversation. */
export interface Binding {
  /** Digest of tools, system and every earlier block that is not thinking. */
  prefix: string;
  /** The id of the thinking block before it, or "". */
  previous: string;
  /** Digest of the model's id. A block without one can be read by any model. */
  model?: string;
}

export interface Seal extends Binding {
  id: string;
  /** What the hidden reasoning costs as input when the block is sent back. */
  tokens: number;
}

/** A signature carries its own binding, so checking one takes no memory and survives a restart. */
export function sign(text: string, tokens: number, { prefix, previous, model }: Binding): string {
  const payload = `${tokens}.${prefix}.${previous}`;
  return `${payload}.${digest(payload + (model ?? ""), text)}${model ? `.${model}` : ""}`;
}

export function openSeal(text: string, signature: string, path: string): Seal {
  const [count, prefix = "", previous = "", id = "", model] = signature.split(".");
  const seal = { id, tokens: Number(count), prefix, previous, model };
  if (sign(text, seal.tokens, seal) !== signature)
    throw invalid(`${path}: Invalid \`signature\` in \`thinking\` block`);
  return seal;
}

export function checkBinding(seal: Seal, here: Binding, path: string): void {
  // The oldest blocks may be left out, so the first one that is sent can have had any predecessor.
  if (seal.prefix === here.prefix && (here.previous === "" || here.previous === seal.previous)) return;
  throw invalid(
    `${path}: Invalid \`signature\` in \`thinking\` block. The block is bound to a different conversation.`,
  );
}

/** Remembers which tool calls came with thinking, since a reply may also have had none. */
export class ToolLoops {
  readonly #thought = new LRUCache<string, boolean>({ maxSize: 10_000, sizeCalculation: () => 1 });

  remember(toolUseId: string, thought: boolean): void {
    this.#thought.set(toolUseId, thought);
  }

  check(loop: Turn[]): void {
    for (const { blocks, path } of loop) {
      const thought = blocks.some(({ block }) => block.type === "tool_use" && this.#thought.get(block.id));
      const first = blocks[0]?.block.type;
      if (thought && first !== "thinking" && first !== "redacted_thinking") {
        throw invalid(
          `${path}.content.0: Expected \`thinking\` or \`redacted_thinking\`, but found \`${first}\`. Thinking blocks must be sent back unchanged while a tool loop is open.`,
        );
      }
    }
  }
}
