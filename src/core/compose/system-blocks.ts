import { parseJson } from "../lib/json-exact.ts";
import type { Model } from "../models/catalog.ts";
import type { Tool } from "../prompts/definition.ts";
import { toolJson } from "../prompts/tools.ts";
import type { Block, BlockKind, Stability } from "../request/block.ts";
import { CITE_INSTRUCTION } from "../request/citable.ts";
import { measure, measureFixed } from "../request/measure.ts";
import type { Draft } from "./draft.ts";
import { TRUST_INSTRUCTION } from "./trust/wrap.ts";

type SystemText = [Stability, BlockKind, text: string | undefined, name?: string];

/** The provider refuses a blank block, so a blank half joins the other half and no byte is lost. */
export function headAndRest(head: string, rest: string): [head: string, rest: string] {
  if (!/\S/.test(head)) return ["", head + rest];
  return /\S/.test(rest) ? [head, rest] : [head + rest, ""];
}

/** The tools and the system text, most stable first. */
export async function systemBlocks(
  { setup, model, output, cites }: Draft,
  { tag, hasUntrusted }: { tag: string | undefined; hasUntrusted: boolean },
): Promise<Block[]> {
  const [head, rest] = headAndRest(setup.system.head, setup.system.rest);
  const varies = setup.system.variables.length > 0;
  const texts: SystemText[] = [
    ["agent", "tag", tag],
    ["agent", "instructions", setup.instructions],
    ...setup.included.map(({ ref, system }): SystemText => ["agent", "include", system, `include:${ref}`]),
    ["prompt", "system", varies ? "" : head + rest],
    ["prompt", "trust", hasUntrusted ? TRUST_INSTRUCTION : ""],
    ["prompt", "schema", cites ? CITE_INSTRUCTION : output?.instructions],
    ["prompt", "examples", setup.examples],
    ["prompt", "system", varies ? head : ""],
    ["variables", "system_variable", varies ? rest : ""],
  ];

  const blocks: Block[] = [];
  for (const tool of setup.tools.toSorted((a, b) => (a.name < b.name ? -1 : 1))) {
    blocks.push(await toolBlock(tool, model));
  }
  for (const [stability, kind, text, name = kind] of texts) {
    if (!text || !/\S/.test(text)) continue;
    const facts =
      stability === "variables"
        ? { ...(await measure(text, model)), variables: setup.system.variables }
        : await measureFixed(text, model);
    blocks.push({ kind, stability, name, place: "system", content: { type: "text", text }, ...facts });
  }
  return blocks;
}

async function toolBlock(tool: Tool, model: Model): Promise<Block> {
  const json = toolJson(tool);
  const facts = await measureFixed(json, model);
  // Parsed back from its canonical JSON, so that equal tools are equal bytes on the wire.
  const content = parseJson(json);
  return { kind: "tool", stability: "agent", name: `tool:${tool.name}`, place: "tools", content, ...facts };
}
