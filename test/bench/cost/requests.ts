import type { BlockKind, Prefix } from "../../../src/core/request/block.ts";
import { sessionOf, type TraceCall } from "./trace.ts";

interface Piece {
  kind: BlockKind;
  /** Equal for equal content. */
  identity: string;
  tokens: number;
}

/** Lays a trace's calls out from their token counts alone, for the fixed policies and the bound. */
export class Requests {
  readonly #hashes = new Map<string, string>();
  readonly #histories = new Map<string, Piece[][]>();

  /** `cut` drops that many of a session's oldest turns. */
  next(call: TraceCall, index: number, cut = 0): Prefix[] {
    const { prompt, systemTokens, documents = [], questionTokens, answerTokens } = call;
    const system: Piece = {
      kind: "system",
      identity: `system ${systemTokens} ${prompt}`,
      tokens: systemTokens,
    };
    const sent: Piece[] = [
      ...documents.map(
        ({ id, tokens }): Piece => ({ kind: "document", identity: `document ${tokens} ${id}`, tokens }),
      ),
      { kind: "input", identity: `question ${index}`, tokens: questionTokens },
    ];
    const session = sessionOf(call);
    if (session === undefined) return this.#prefixes([system, ...sent]);

    const history = this.#histories.get(session)?.slice(cut) ?? [];
    const turn = [...sent, { identity: `answer ${index}`, tokens: answerTokens }];
    this.#histories.set(session, [...history, turn.map((piece) => ({ ...piece, kind: "history" }))]);
    return this.#prefixes([system, ...history.flat(), ...sent]);
  }

  #prefixes(pieces: Piece[]): Prefix[] {
    let hash = "";
    let end = 0;
    return pieces.map(({ kind, identity, tokens }) => {
      const key = hash + identity;
      hash = this.#hashes.get(key) ?? this.#hashes.size.toString(16).padStart(8, "0");
      this.#hashes.set(key, hash);
      end += tokens;
      return { kind, name: kind, digest: identity, tokens, hash, end, markable: true };
    });
  }
}
