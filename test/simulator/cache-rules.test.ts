import Anthropic from "@anthropic-ai/sdk";
import { expect, test } from "vitest";
import { Simulator } from "../../src/simulator/index.ts";
import { ASSUMED, cacheProbes } from "../live/cache-rules.ts";

const settings = Object.entries(ASSUMED).flatMap(([rule, assumed]) => [
  [rule, assumed],
  [rule, rule === "formatPosition" ? "after_system" : !assumed],
]);

test.each(settings)("the live test of %s finds %s where that is the rule", async (rule, value) => {
  let time = 0;
  const simulator = new Simulator({ [rule]: value, now: () => time });
  if (rule === "failureLeavesEntries") simulator.script({ fault: "error" });
  const client = new Anthropic({ apiKey: "made-up", baseURL: "http://127.0.0.1:1", fetch: simulator.fetch });
  const wait = (minutes) => {
    time += minutes * 60_000;
  };
  expect(await cacheProbes(client, wait)[rule]()).toBe(value);
});
