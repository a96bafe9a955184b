import { expect, test } from "vitest";
import { findModel } from "../../../../src/core/models/catalog.ts";
import { CORPUS } from "../../../support/corpus.ts";
import { costOf, replaySessions } from "./replay.ts";
import { callsOf, heldOutSessions } from "./transcripts.ts";

const model = findModel("claude-sonnet-5-6");
const call = (at, tokens, parent, sharedTokens) => ({
  at,
  tokens,
  parent,
  sharedTokens,
  answerTokens: 100,
  stopReason: "tool_use",
});

test("a pause costs each policy what the price list gives", async () => {
  const calls = [call(0, 10_000, null, 0), call(10, 11_000, 0, 10_000), call(900, 12_000, 1, 11_000)];
  const usual = 11_000 * 1.25 + 10_000 * 0.05 + 12_000 * 1.25;
  const shares = await replaySessions(
    callsOf([{ toolTokens: 8000, systemTokens: 1000, calls }], "sequential"),
    model,
  );
  expect(shares.hour).toBeCloseTo((12_000 * 2 + 21_000 * 0.05) / usual, 4);
  expect(shares.neverExpires).toBeCloseTo((12_000 + 21_000 * 0.05) / usual, 4);
  // Each call writes up to its latest answer for an hour, so the one after the pause reads through the first answer.
  const [second, third] = [10_000 * 0.05 + 100 * 2 + 900 * 1.25, 10_100 * 0.05 + 1000 * 2 + 900 * 1.25];
  expect(shares.planner).toBeCloseTo((10_000 * 1.25 + second + third) / usual, 4);
});

test("a long message passes the look-back only when it comes in many blocks", () => {
  const calls = [call(0, 10_000, null, 0), call(10, 40_000, 0, 10_000)];
  const usualTokens = (messageBlocks) => {
    const sent = callsOf([{ toolTokens: 8000, systemTokens: 1000, calls }], "sequential", messageBlocks);
    return costOf(sent, { system: "5m", user: "5m" }, model, {}) / (model.prices.input * 1000);
  };
  expect(usualTokens(1)).toBeCloseTo(40_000 * 1.25 + 10_000 * 0.05);
  expect(usualTokens(40)).toBeCloseTo(41_000 * 1.25 + 9000 * 0.05);
});

test.skipIf(!CORPUS)("every replayed call has its recorded length, and ends with the user", () => {
  for (const session of heldOutSessions()) {
    const ends = callsOf([session], "together").map(({ blocks }) => [blocks.at(-1).end, blocks.at(-1).place]);
    expect(ends).toEqual(session.calls.map(({ tokens }) => [tokens, "user"]));
  }
});
