import { tokensOf } from "../../request/block.ts";
import type { Draft } from "../draft.ts";
import { turnsToCut } from "../history/turns.ts";
import { type Fittable, PRIORITY } from "./content.ts";

/** A session's earlier turns, which are trimmed by leaving out the oldest. An open tool loop is never cut. */
export function historyContent({ call, loop, toolOutcomes }: Draft): Fittable & { turnsCut(): number } {
  const turns = loop ?? call.conversation?.history ?? [];
  let cut = 0;
  const trimTo = (room: number): number => {
    cut = turnsToCut(turns, room);
    return tokensOf(turns.slice(cut).flat());
  };
  // A tool's result means nothing without the question, so the two share the room.
  const priority = toolOutcomes.length > 0 ? PRIORITY.document : PRIORITY.history;
  return {
    sections: [
      { name: "history", tokens: tokensOf(turns.flat()), priority, trimTo: loop ? undefined : trimTo },
    ],
    toBlocks: () => turns.slice(cut).flat(),
    turnsCut: () => cut,
  };
}
