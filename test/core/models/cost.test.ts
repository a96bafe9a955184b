import { expect, it } from "vitest";
import { catalogWith, findModel } from "../../../src/core/models/catalog.ts";
import { costNano, NO_USAGE, toUsd, uncachedCostNano } from "../../../src/core/models/cost.ts";

const WRITING = { ...NO_USAGE, inputTokens: 3, cacheWrite5mTokens: 12_304, outputTokens: 550 };

it("prices plain, written and output tokens exactly", () => {
  expect(toUsd(costNano(WRITING, findModel("claude-sonnet-4-6")))).toBe(0.054399);
});

it("makes a write with no read cost more than no caching", () => {
  expect(toUsd(uncachedCostNano(WRITING, findModel("claude-sonnet-4-6")))).toBe(0.045171);
});

it("reprices a whole request above a price step, counting cached tokens", () => {
  const haiku = findModel("claude-haiku-5-5");
  const usage = { ...NO_USAGE, cacheReadTokens: 100_000, outputTokens: 1000 };
  expect(toUsd(costNano(usage, haiku))).toBe(0.0015);
  expect(toUsd(costNano({ ...usage, inputTokens: 2 }, haiku))).toBe(0.007501);
});

it("has no cost for a model that the catalog lacks, until an override prices it", () => {
  const prices = { input: 1, output: 2, cacheWrite5m: 1, cacheWrite1h: 1, cacheRead: 1 };
  expect(costNano(WRITING, findModel("claude-next"))).toBeNull();
  expect(toUsd(costNano(WRITING, findModel("claude-next", catalogWith({ "claude-next": { prices } }))))).toBe(
    0.013407,
  );
});
