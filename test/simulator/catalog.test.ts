import { expect, test, vi } from "vitest";
import { CATALOG } from "../../src/core/models/catalog.ts";
import { costNano } from "../../src/core/models/cost.ts";
import { findModel, MODEL_IDS } from "../../src/simulator/models.ts";
import { block, rig } from "./rig.ts";

// The SDK warns on every call to a deprecated model.
vi.spyOn(console, "warn").mockImplementation(() => {});

const counts = (usage) => ({
  inputTokens: usage.input_tokens,
  cacheReadTokens: usage.cache_read_input_tokens,
  cacheWrite5mTokens: usage.cache_creation.ephemeral_5m_input_tokens,
  cacheWrite1hTokens: usage.cache_creation.ephemeral_1h_input_tokens,
  outputTokens: usage.output_tokens,
});

test.each(MODEL_IDS)("the catalog and the simulator agree on the limits and cost of %s", async (model) => {
  const { window, maxOutput, cacheMinimum, defaultEffort = null } = findModel(model);
  expect(CATALOG.get(model)).toMatchObject({ window, maxOutput, cacheMinimum, defaultEffort });

  for (const size of [5003, 60_001]) {
    const { create, simulator } = rig();
    const system = [block("a", size, "1h"), block("b", size + 16, "5m")];
    const cold = await create({ model, system });
    const warm = await create({ model, system });
    const costs = [cold, warm].map(({ usage }) => costNano(counts(usage), CATALOG.get(model)));
    expect(costs[0] + costs[1]).toBe(simulator.bill().costNano);
  }
});
