import { hash as digestOf } from "node:crypto";

/** A request as the planner sees it, from `[kind, content, tokens]` for each block. */
export function prefixesOf(blocks) {
  let hash = "";
  let end = 0;
  return blocks.map(([kind, content, tokens]) => {
    const digest = digestOf("sha1", `${kind} ${content} ${tokens}`).slice(0, 16);
    hash = digestOf("sha1", hash + digest).slice(0, 16);
    end += tokens;
    return { kind, name: kind, tokens, digest, hash, end, markable: true };
  });
}
