import * as fc from "fast-check";
import { expect, test } from "vitest";
import { explainCache } from "../../../src/core/cache/explain.ts";
import { learn } from "../../../src/core/cache/learn.ts";
import { planMarkers } from "../../../src/core/cache/planner.ts";
import { newReuse } from "../../../src/core/cache/reuse.ts";
import { findModel } from "../../../src/core/models/catalog.ts";
import { NO_USAGE } from "../../../src/core/models/cost.ts";
import { formatSummary } from "../../../src/store/reuse-format.ts";
import { CacheAccount } from "../../bench/cost/policies.ts";
import { prefixesOf } from "./prefixes.ts";

const model = findModel("claude-sonnet-5-6");
const withDocument = (id) =>
  prefixesOf([
    ["system", "rules", 2000],
    ["document", id, 9000],
    ["input", "question", 20],
  ]);
const marksDocument = (reuse, id, at) =>
  planMarkers(withDocument(id), reuse, model, at, { chat: false }).some(({ block }) => block === 1);

function see(reuse, id, at, firstTokenMs = null) {
  const attempts = [{ at, prefixes: withDocument(id), markers: [], usage: NO_USAGE }];
  learn(reuse, { attempts, promptRef: null, firstTokenMs }, false);
}

test("calls sent together are no reuse, since none could read what another was writing", () => {
  const [together, apart] = [newReuse(), newReuse()];
  for (let document = 0; document < 20; document++) {
    for (let call = 0; call < 5; call++) {
      see(together, `${document}`, document * 60_000 + call * 10, 800);
      see(apart, `${document}`, document * 60_000 + call * 5000, 800);
    }
  }
  expect(marksDocument(together, "next", 1_200_000)).toBe(false);
  expect(marksDocument(apart, "next", 1_200_000)).toBe(true);
});

test("a flood of unique documents keeps the summary small, and a change is still noticed within six minutes", () => {
  const reuse = newReuse();
  let at = 0;
  for (; at < 1_800_000; at += 500) see(reuse, `unique ${at}`, at);
  expect(formatSummary(reuse.own).length).toBeLessThan(8000);
  expect(marksDocument(reuse, "next", at)).toBe(false);
  for (; at < 2_160_000; at += 500) see(reuse, `asked ${Math.floor(at / 2000)}`, at);
  expect(marksDocument(reuse, "next", at)).toBe(true);
});

test("rounds of questions over more documents than a summary holds are seen as reuse throughout", () => {
  const reuse = newReuse();
  const marked = [];
  for (let call = 0; call < 3200; call++) {
    const [id, at] = [`${call % 400}`, call * 4000];
    if (call >= 800) marked.push(marksDocument(reuse, id, at));
    see(reuse, id, at);
  }
  expect(marked.filter(Boolean).length / marked.length).toBeGreaterThan(0.95);
});

const run = (kind, maxLength) =>
  fc.array(fc.tuple(fc.constant(kind), fc.constantFrom("a", "a", "a", "b"), fc.constantFrom(30, 400, 3000)), {
    maxLength,
  });
const request = fc.record({
  blocks: fc.tuple(
    ...["tool", "instructions", "include", "system", "trust", "schema", "examples", "system_variable"].map(
      (kind) => run(kind, 1),
    ),
    run("history", 4),
    fc.oneof(run("document", 2), run("document", 30)),
    run("template_head", 1),
    fc.constant([["input", "question", 50]]),
    run("repair", 2),
  ),
  gaps: fc.array(fc.constantFrom(0, 20_000, 900_000, 9_000_000), { minLength: 1, maxLength: 5 }),
  override: fc.constantFrom(
    undefined,
    undefined,
    false,
    { ttl: "5m" },
    { ttl: "1h" },
    { documents: true },
    { documents: false },
  ),
});

test("whatever the traffic, the provider would accept the markers, and every miss has a cause", async () => {
  const property = fc.property(fc.array(request, { maxLength: 12 }), (requests) => {
    const [reuse, account] = [newReuse(), new CacheAccount()];
    let at = 0;
    for (const { blocks, gaps, override } of requests) {
      const prefixes = prefixesOf(blocks.flat());
      const chat = prefixes.some(({ kind }) => kind === "history");
      for (const gap of gaps) {
        at += gap;
        const markers = planMarkers(prefixes, reuse, model, at, { chat, override });
        const lifetimes = markers.map(({ ttl }) => ttl).join();
        expect(lifetimes).toMatch(/^(1h,?)*(5m,?)*$/);
        expect(markers.length).toBeLessThanOrEqual(4);
        expect(new Set(markers.map(({ block }) => block)).size).toBe(markers.length);
        if (override?.ttl) expect(markers.every(({ ttl }) => ttl === override.ttl)).toBe(true);

        const attempt = { at, prefixes, markers, usage: account.send(prefixes, markers, at, model) };
        const report = explainCache(attempt, reuse, model, { promptRef: null, historyCut: false, override });
        expect(report.cause === null).toBe(report.outcome === "hit");
        expect(report.lostUsd).toBeGreaterThanOrEqual(0);
        learn(reuse, { attempts: [attempt], promptRef: null, firstTokenMs: null }, chat);
      }
    }
  });
  await fc.assert(property, { seed: 7, numRuns: 150 });
});
