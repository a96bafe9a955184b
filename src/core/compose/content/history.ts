import { tokensOf } from "../../request/block.ts";
import type { Draft } from "../draft.ts";
import { withoutThinking } from "../history/thinking.ts";
import { turnsToCut } from "../history/turns.ts";
import { type Fittable, PRIORITY } from "./content.ts";

/** A session's earlier turns, which are trimmed by leaving out all thinking and the oldest. An open tool loop is never cut. */
export function historyContent({ call, loop, toolOutcomes }: Draft): Fittable & { turnsCut(): number } {
  const turns = loop ?? call.conversation?.history ?? [];
  let kept = turns;
  const trimTo = (room: number): number => {
    const bare = turns.map(withoutThinking);
    kept = tokensOf(turns.flat()) <= room ? turns : bare.slice(turnsToCut(bare, room));
    return tokensOf(kept.flat());
  };
  // A tool's result means nothing without the question, so the two share the room.
  const priority = toolOutcomes.length > 0 ? PRIORITY.document : PRIORITY.history;
  return {
    sections: [
      { name: "history", tokens: tokensOf(turns.flat()), priority, trimTo: loop ? undefined : trimTo },
    ],
    toBlocks: () => kept.flat(),
    turnsCut: () => turns.length - kept.length,
  };
}
