import { expect, test, vi } from "vitest";
import { reconcile } from "../../bench/ledger/reconcile.ts";
import { memoryD1 } from "../../support/d1.ts";
import { memoryKV } from "./fixtures.ts";

test("the ledger equals the simulator's bill through failures, cancellations, repairs and an outage", async () => {
  vi.spyOn(console, "error").mockImplementation(() => {});
  const outcome = await reconcile({ DB: memoryD1(), KV: memoryKV() }, 400, 11);
  expect(outcome.ledger).toEqual(outcome.expected);
  expect(Math.min(...Object.values(outcome.expected))).toBeGreaterThan(0);
  expect(outcome.missingBeforeRetry).toBe(80);
  expect(outcome.meanAttempts).toBeGreaterThan(1);
});
