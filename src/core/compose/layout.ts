import type { Marker } from "../cache/planner.ts";
import type { Model } from "../models/catalog.ts";
import type { Tool } from "../prompts/definition.ts";
import type { ProviderRequest } from "../provider.ts";
import type { Block, BlockKind } from "../request/block.ts";
import { measure, measureFixed } from "../request/measure.ts";
import { toolKey } from "../request/signature.ts";
import type { Draft } from "./draft.ts";
import { TRUST_INSTRUCTION } from "./trust/wrap.ts";

/** The provider refuses a blank block, so a blank half joins the other half and no byte is lost. */
export function headAndRest(head: string, rest: string): [head: string, rest: string] {
  if (!/\S/.test(head)) return ["", head + rest];
  return /\S/.test(rest) ? [head, rest] : [head + rest, ""];
}

/** Everything ahead of the messages: invariant first, variable last. */
export async function layOutPrefix(
  { setup, model, output }: Draft,
  { tag, hasUntrusted }: { tag: string | undefined; hasUntrusted: boolean },
): Promise<Block[]> {
  const [head, rest] = headAndRest(setup.system.head, setup.system.rest);
  const varies = setup.system.variables.length > 0;
  const texts: [kind: BlockKind, text: string | undefined, name?: string][] = [
    ["tag", tag],
    ["instructions", setup.instructions],
    ...setup.included.map(({ ref, system }): [BlockKind, string, string] => [
      "include",
      system,
      `include:${ref}`,
    ]),
    ["system", varies ? "" : head + rest],
    ["trust", hasUntrusted ? TRUST_INSTRUCTION : ""],
    ["schema", output?.instructions],
    ["examples", setup.examples],
    ["system", varies ? head : ""],
    ["system_variable", varies ? rest : ""],
  ];

  const blocks: Block[] = [];
  for (const tool of setup.tools.toSorted((a, b) => (a.name < b.name ? -1 : 1))) {
    blocks.push(await toolBlock(tool, model));
  }
  for (const [kind, text, name = kind] of texts) {
    if (!text || !/\S/.test(text)) continue;
    const facts =
      kind === "system_variable"
        ? { ...(await measure(text, model)), variables: setup.system.variables }
        : await measureFixed(text, model);
    blocks.push({ kind, name, place: "system", content: { type: "text", text }, ...facts });
  }
  return blocks;
}

async function toolBlock({ name, description, inputSchema }: Tool, model: Model): Promise<Block> {
  const json = toolKey({ name, description, input_schema: { ...inputSchema, type: "object" } });
  const facts = await measureFixed(json, model);
  // Parsed back from its canonical JSON, so that equal tools are equal bytes on the wire.
  return { kind: "tool", name: `tool:${name}`, place: "tools", content: JSON.parse(json), ...facts };
}

/** The exact body for the provider. Markers go on copies, so none is ever stored with a block. */
export function toRequest(draft: Draft, blocks: Block[], markers: Marker[]): ProviderRequest {
  const request: ProviderRequest = { model: draft.model.id, max_tokens: draft.maxTokens, messages: [] };
  const effort = effortOf(draft);
  const schema = draft.output?.format;
  if (effort || schema) request.output_config = { effort, format: schema && { type: "json_schema", schema } };

  for (const [index, block] of blocks.entries()) {
    const ttl = markers.find((marker) => marker.block === index)?.ttl;
    const marked = <T>(content: T): T =>
      ttl ? { ...content, cache_control: { type: "ephemeral", ttl } } : content;
    const message = request.messages.at(-1);
    if (block.place === "tools") request.tools = [...(request.tools ?? []), marked(block.content)];
    else if (block.place === "system") request.system = [...(request.system ?? []), marked(block.content)];
    else if (message?.role === block.place) message.content.push(marked(block.content));
    else request.messages.push({ role: block.place, content: [marked(block.content)] });
  }
  return request;
}

/** A model with no effort setting refuses one, which an agent may still carry when a prompt picks the model. */
export function effortOf({ model, setup }: Draft): Draft["setup"]["effort"] {
  return model.defaultEffort ? setup.effort : undefined;
}
