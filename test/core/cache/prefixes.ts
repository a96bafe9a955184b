import { hash as digestOf } from "node:crypto";

const STABILITY = { tool: "agent", instructions: "agent", system: "prompt", history: "conversation" };

/** A request as the planner sees it, from `[kind, content, tokens, isAnswer]` for each block. */
export function prefixesOf(blocks) {
  let hash = "";
  let end = 0;
  return blocks.map(([kind, content, tokens, answer]) => {
    const digest = digestOf("sha1", `${kind} ${content} ${tokens}`).slice(0, 16);
    hash = digestOf("sha1", hash + digest).slice(0, 16);
    end += tokens;
    return {
      kind,
      stability: STABILITY[kind] ?? "call",
      name: kind,
      tokens,
      digest,
      hash,
      end,
      markable: true,
      answer,
    };
  });
}
