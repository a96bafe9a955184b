import { createHash } from "node:crypto";
import { describe, expect, it } from "vitest";
import { findModel } from "../../../src/core/models/catalog.ts";
import { estimateTokens } from "../../../src/core/models/tokens/estimate.ts";
import { UNITS_PER_TOKEN, usageOf, ZERO } from "../../../src/core/models/tokens/scan.ts";
import { TABLES } from "../../../src/core/models/tokens/table.ts";
import { CORPUS, readCorpus } from "../../support/corpus.ts";

const MODELS = { new: "claude-sonnet-5-6", old: "claude-haiku-4-5" };
const PROSE =
  "Either party may terminate this agreement by giving thirty days of written notice to the other. ";
const noise = createHash("shake256", { outputLength: 3000 }).update("tokens").digest();
const script = (first, size) =>
  Array.from(noise, (byte, at) => (at % 6 ? String.fromCodePoint(first + (byte % size)) : " ")).join("");

it("counts nothing in an empty text and something in any other", () => {
  expect(estimateTokens("")).toBe(0);
  for (let code = 0; code < 0x10000; code += code < 0x100 ? 1 : 61) {
    expect(estimateTokens(String.fromCharCode(code))).toBeGreaterThan(0);
  }
});

it("takes the tokenizer from the model, and the newer one for a model that it does not know", () => {
  const text = PROSE.repeat(10);
  expect(estimateTokens(text, MODELS.new) / estimateTokens(text, MODELS.old)).toBeGreaterThan(1.25);
  expect(estimateTokens(text, findModel(MODELS.old))).toBe(estimateTokens(text, MODELS.old));
  expect(estimateTokens(text, "claude-next")).toBe(estimateTokens(text, MODELS.new));
});

describe.each(Object.entries(MODELS))("the %s tokenizer", (tokenizer, model) => {
  it("reads the entries that the fit priced, wherever a chunk ends", () => {
    const table = Buffer.from(TABLES[tokenizer], "base64");
    for (let shift = 0; shift < 8; shift++) {
      const text = "x".repeat(shift) + `${PROSE}é合同😀😀😀😀\n`.repeat(400);
      const units = [...usageOf(text)].reduce(
        (sum, [entry, times]) => sum + (table[entry] - ZERO) * times,
        0,
      );
      expect(estimateTokens(text, model)).toBe(Math.ceil(units / UNITS_PER_TOKEN));
    }
  });

  it.each([
    ["Runic", script(0x16a0, 70)],
    ["Thaana", script(0x780, 38)],
    ["Yi", script(0xa000, 256)],
    ["Gothic", script(0x10330, 26)],
    ["rare Han", script(0x2a700, 256)],
  ])("prices %s, which the fit never saw, at a token a byte or more", (_, text) => {
    expect(estimateTokens(text, model)).toBeGreaterThanOrEqual(Buffer.byteLength(text));
  });

  it.each([
    ["base64", noise.toString("base64"), 0.95],
    ["hex", noise.toString("hex"), 0.68],
    ["digits", noise.map((byte) => 48 + (byte % 10)).toString(), 1 / 3],
    ["emoji", script(0x1f600, 80), 1.5],
    ["spaces", " ".repeat(9000), 1 / 32],
    ["line breaks", "\n".repeat(9000), 1 / 10],
  ])("prices a long run of %s with caution", (_, text, least) => {
    expect(estimateTokens(text, model) / text.length).toBeGreaterThanOrEqual(least);
  });

  // The table was fitted to these rows, so this guards its wiring. `npm run fit:tokens` measures accuracy.
  it.skipIf(!CORPUS)("agrees with the published counts", () => {
    const rows = readCorpus("token_counts.jsonl.gz").filter((row) => row[tokenizer] > 100);
    const errors = rows.map((row) => Math.abs(estimateTokens(row.text, model) / row[tokenizer] - 1));
    expect(errors.filter((error) => error > 0.08).length / rows.length).toBeLessThan(0.05);
  });
});
