import type { ReadDocument } from "../../documents/document.ts";
import type { HistoryTurn } from "../../request/block.ts";
import { quoted } from "../trust/wrap.ts";

/** A copy of a document that the history holds. */
export interface EarlierCopy {
  turn: number;
  /** Sent in place of the document. It names the turn too, since default ids such as "1" recur in every turn. */
  note: string;
}

/** The newest copy in the turns from `first` on. Undefined if a later turn sent another text under the same id. */
export function earlierCopy(
  document: ReadDocument,
  history: HistoryTurn[],
  first: number,
): EarlierCopy | undefined {
  const { id, isNamed, title, text, file } = document;
  let distance = 0;
  for (let turn = history.length - 1; turn >= first; turn--) {
    const blocks = history[turn] ?? [];
    if (blocks.length > 0) distance++;
    for (const { source, digest } of blocks) {
      if (!source || (isNamed && source.id !== id)) continue;
      const isSame =
        source.title === title && (file ? digest === file.digest : !source.visual && source.text === text);
      const when = distance === 1 ? "the last turn" : `${distance} turns ago`;
      if (isSame) return { turn, note: `(Document ${quoted(source.id)} from ${when} applies here too.)\n` };
      if (isNamed) return undefined;
    }
  }
  return undefined;
}
