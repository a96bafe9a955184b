import { setTimeout } from "node:timers/promises";
import Anthropic from "@anthropic-ai/sdk";
import { describe, test } from "vitest";
import { ASSUMED, cacheProbes } from "./cache-rules.ts";

const MINUTE_MS = 60_000;

// They wait side by side, and the longest waits for 50 minutes.
describe.skipIf(!process.env.ANTHROPIC_API_KEY).concurrent("the cache rules that the planner assumes", () => {
  test.for(Object.entries(ASSUMED))(
    "%s is %s",
    { timeout: 55 * MINUTE_MS },
    async ([rule, assumed], { expect }) => {
      const probes = cacheProbes(new Anthropic(), (minutes) => setTimeout(minutes * MINUTE_MS));
      expect(await probes[rule]()).toBe(assumed);
    },
  );
});
