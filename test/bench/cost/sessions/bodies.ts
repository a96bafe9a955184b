import type { Model } from "../../../../src/core/models/catalog.ts";
import { filler } from "../filler.ts";
import type { CacheAccount } from "../policies.ts";
import type { Block } from "./transcripts.ts";

const MARKER = { type: "ephemeral" };
/** Each block's text opens with its hash and its size, from which the provider below keys and bills it. */
const LABEL = /^(\S+) (\d+) /;

const contents = new WeakMap<Block, object>();

/** The Messages API body of a call, with an agent's usual markers: on the system text and on the last block. */
export function bodyOf(blocks: Block[], model: Model): string {
  const body = { model: model.id, max_tokens: 4096, tools: [], system: [], messages: [] };
  for (const [index, block] of blocks.entries()) {
    if (!contents.has(block)) contents.set(block, contentOf(block, blocks[index - 1], model));
    const isMarked = block.place === "system" || index === blocks.length - 1;
    const content = isMarked ? { ...contents.get(block), cache_control: MARKER } : contents.get(block);
    if (block.place === "tools" || block.place === "system") body[block.place].push(content);
    else if (body.messages.at(-1)?.role === block.place) body.messages.at(-1).content.push(content);
    else body.messages.push({ role: block.place, content: [content] });
  }
  return JSON.stringify(body);
}

function contentOf({ hash, type, tokens, end }: Block, before: Block, model: Model): object {
  const text = filler(`${hash} ${tokens} `, tokens, model);
  if (type === "tool") return { name: `tool_${end}`, description: text, input_schema: { type: "object" } };
  if (type === "tool_use") return { type, id: `toolu_${end}`, name: "run", input: { text } };
  if (type === "tool_result") return { type, tool_use_id: `toolu_${before.end}`, content: text };
  return { type, text };
}

/** A provider that is only the simulator's cache. It knows a call from its body alone. */
export function providerFor(account: CacheAccount, now: () => number, model: Model): typeof fetch {
  return async (_url, init) => {
    const { tools, system, messages } = JSON.parse(init.body);
    const blocks = [...tools, ...system, ...messages.flatMap(({ content }) => content)];
    let end = 0;
    const prefixes = blocks.map((block) => {
      const [, hash, tokens] = LABEL.exec(
        block.text ?? block.description ?? block.content ?? block.input.text,
      );
      end += Number(tokens);
      return { hash, end };
    });
    const markers = blocks.flatMap(({ cache_control: marker }, block) =>
      marker ? { block, ttl: marker.ttl ?? "5m" } : [],
    );
    if (markers.length > 4 || /5m.*1h/.test(markers.map(({ ttl }) => ttl).join()))
      throw new Error(`The provider would refuse the markers ${JSON.stringify(markers)}.`);

    const billed = account.send(prefixes, markers, now(), model);
    const usage = {
      input_tokens: billed.inputTokens,
      cache_read_input_tokens: billed.cacheReadTokens,
      cache_creation_input_tokens: billed.cacheWrite5mTokens + billed.cacheWrite1hTokens,
      cache_creation: {
        ephemeral_5m_input_tokens: billed.cacheWrite5mTokens,
        ephemeral_1h_input_tokens: billed.cacheWrite1hTokens,
      },
    };
    return Response.json({ content: [], stop_reason: "end_turn", usage });
  };
}
