import { z } from "zod";
import { id, Metadata, Timestamp, UserId, VersionNumber } from "./common.ts";
import { Claim, StoredSetup, StoredTurn } from "./sessions-stored.ts";

/** The most that one call reads or writes. */
export const MAX_RECORDS = 100;

const SessionHead = z.strictObject({
  type: z.literal("session"),
  id: id("ss"),
  agentId: id("ag"),
  agentVersion: VersionNumber,
  userId: UserId,
  metadata: Metadata,
  createdAt: Timestamp,
  updatedAt: Timestamp,
});

const TurnRecord = z
  .strictObject({
    type: z.literal("turn"),
    sessionId: id("ss"),
    seq: z.int().positive(),
    /** The id of the turn before. Absent on the first, and in format 1. */
    follows: z.string().optional(),
    /** On the first turn, and on one that refreshed the prefix. */
    setup: StoredSetup.optional(),
    turn: StoredTurn,
    claims: z
      .array(Claim)
      .refine(
        (claims) => new Set(claims.map(({ claim }) => claim)).size === claims.length,
        "A claim is repeated.",
      ),
  })
  .refine(({ seq, setup }) => seq > 1 || setup, { path: ["setup"], error: "A first turn needs its setup." })
  .refine(({ seq, turn }) => turn.answer.result.turnsLeftOut < seq, {
    path: ["turn", "answer", "result", "turnsLeftOut"],
    error: "A turn can leave out only the turns before it.",
  });

/** A session comes first, and then its turns in order. */
export const SessionRecord = z.discriminatedUnion("type", [SessionHead, TurnRecord]);
export type SessionRecord = z.infer<typeof SessionRecord>;
