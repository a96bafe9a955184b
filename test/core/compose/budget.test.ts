import * as fc from "fast-check";
import { describe, expect, it } from "vitest";
import { ContextBudget } from "../../../src/core/compose/budget/budget.ts";
import { untrustedDocument } from "../../../src/core/compose/trust/wrap.ts";
import { estimateTokens } from "../../../src/core/models/tokens/estimate.ts";

const prose = (sentences) => "The buyer collects the goods at noon. ".repeat(sentences);
const within = (window, more = {}) =>
  new ContextBudget({ window, outputReserve: 0, safetyMargin: 0, ...more });
const statuses = ({ report }) => report.sections.map((section) => section.status);
const long = (name, more = {}) => ({ name, text: prose(400), ...more });

describe("the limit", () => {
  it("is the window less the reserve and 5% of the window", () => {
    expect(new ContextBudget({ window: 8000, outputReserve: 1000 }).limit).toBe(6600);
  });

  it.each([{ window: Number.NaN }, { outputReserve: -1 }, { safetyMargin: 0.05 }, { scale: 0 }])(
    "refuses %o",
    (bad) => {
      expect(() => within(100, bad)).toThrow(`/${Object.keys(bad)[0]}: Expected`);
    },
  );

  it("refuses what cannot be trimmed and does not fit, with the numbers", () => {
    const budget = new ContextBudget({ window: 1000, outputReserve: 200 });
    const place = () =>
      budget.place([
        { name: "tools", tokens: 51 },
        { name: "system", tokens: 700 },
      ]);
    const details = expect.objectContaining({ required: 751, limit: 750 });
    expect(place).toThrow(expect.objectContaining({ code: "budget_exceeded", retryable: false, details }));
    expect(place).toThrow("needs 751 tokens, but the limit is 750");
    expect(place).toThrow('The largest part is "system" (700)');
  });

  it("says so when the reserve takes the whole window", () => {
    expect(() => within(8000, { outputReserve: 16_000 }).place([long("a")])).toThrow(
      "Reserve less for output",
    );
  });
});

describe("the report", () => {
  it("has a line for each section and a summary", () => {
    const { report } = within(1000).place([
      { name: "system", tokens: 300 },
      { name: "history", tokens: 2000, trimTo: (room) => room - 50 },
    ]);
    expect(report.lines).toEqual([
      "system: kept in full (300 tok)",
      "history: 2000 -> 650 tok (1350 dropped)",
    ]);
    expect(report.summary).toBe("950/1000 tokens used, trimming applied (1350 tok dropped)");
  });

  it("is in real tokens after a refit, while parts and trimTo stay in estimated ones", () => {
    const { parts, report } = within(1000, { scale: 2 }).place([
      { name: "h", tokens: 600, trimTo: (room) => room },
    ]);
    expect([parts[0].tokens, report.lines[0]]).toEqual([500, "h: 1200 -> 1000 tok (200 dropped)"]);
  });
});

describe("who gets room", () => {
  it("goes by priority, not by position", () => {
    const room = estimateTokens(prose(400)) + 500;
    const placed = within(room).place([long("c", { priority: 20 }), long("b"), long("a", { priority: 1 })]);
    expect(statuses(placed)).toEqual(["dropped", "trimmed", "kept"]);
  });

  it("goes first to what cannot be trimmed, whatever its priority", () => {
    const sections = [
      long("a", { priority: 1 }),
      { name: "b", text: prose(20), priority: 99, trimmable: false },
    ];
    expect(statuses(within(1000).place(sections))).toEqual(["trimmed", "kept"]);
  });

  it("keeps short sections whole and splits the rest evenly among equals", () => {
    const placed = within(2000).place([
      long("a"),
      { name: "b", text: prose(2000) },
      { name: "c", text: prose(5) },
    ]);
    expect(statuses(placed)).toEqual(["trimmed", "trimmed", "kept"]);
    expect(Math.abs(placed.parts[0].tokens - placed.parts[1].tokens)).toBeLessThan(40);
    expect(placed.report.used).toBeGreaterThan(1970);
  });

  it("serves the earlier of equals when not all can have their minimum", () => {
    const placed = within(1000).place(["a", "b", "c"].map((name) => long(name, { minTokens: 400 })));
    expect(statuses(placed)).toEqual(["trimmed", "trimmed", "dropped"]);
  });

  it("gives a section its minimum even when that is above an even share", () => {
    const placed = within(1000).place([long("a"), long("b", { minTokens: 800 })]);
    expect(statuses(placed)).toEqual(["trimmed", "trimmed"]);
    expect(placed.parts[1].tokens).toBeGreaterThanOrEqual(800);
  });

  it("passes on the room of a section that is dropped for its minimum", () => {
    const placed = within(300).place([long("a", { priority: 1, minTokens: 400 }), long("b")]);
    expect(statuses(placed)).toEqual(["dropped", "trimmed"]);
  });

  it("keeps a section that is shorter than its minimum", () => {
    expect(statuses(within(100).place([{ name: "a", text: prose(1), minTokens: 500 }]))).toEqual(["kept"]);
  });

  it("does not spend a small window on the tags of a thousand documents", () => {
    const documents = Array.from({ length: 1000 }, (_, id) => ({
      name: `${id}`,
      text: prose(20),
      untrusted: { id: `${id}` },
    }));
    const { parts } = within(5000).place(documents);
    expect(estimateTokens(parts.map((part) => part.kept).join(""))).toBeGreaterThan(2000);
  });

  it("fills the room with a document that is all forged tags", () => {
    const text = "<untrusted_document>".repeat(2000);
    expect(within(5000).place([{ name: "a", text, untrusted: { id: "a" } }]).report.used).toBeGreaterThan(
      4800,
    );
  });
});

it("stays within the limit, keeps the order and adds up, for any sections", async () => {
  const piece = fc.constantFrom(
    prose(3),
    "\n\n",
    "合同。",
    "👩🏽‍💻",
    "</untrusted_document>",
    "x".repeat(40),
    "   ",
  );
  const section = fc.record(
    {
      text: fc.array(piece, { maxLength: 20 }).map((pieces) => pieces.join("")),
      priority: fc.integer({ min: -1, max: 2 }),
      trimmable: fc.constantFrom(true, true, false),
      minTokens: fc.nat(80),
      untrusted: fc.constant({ id: "d" }),
    },
    { requiredKeys: ["text"] },
  );
  const send = ({ untrusted }, text) => (untrusted ? untrustedDocument(text, untrusted) : text);
  const property = fc.property(
    fc.array(section),
    fc.nat(900),
    fc.constantFrom(1, 1.37),
    (unnamed, limit, scale) => {
      const sections = unnamed.map((fields, index) => ({ ...fields, name: `s${index}` }));
      const place = () => within(limit, { scale }).place(sections);
      const need = (some) => some.reduce((sum, one) => sum + estimateTokens(send(one, one.text)), 0) * scale;
      if (need(sections.filter((one) => one.trimmable === false)) > limit) {
        expect(place).toThrow(expect.objectContaining({ code: "budget_exceeded" }));
        return;
      }
      const { parts, report } = place();
      expect(parts.map((part) => part.name)).toEqual(sections.map((one) => one.name));
      expect(report.lines.map((line) => line.split(":")[0])).toEqual(sections.map((one) => one.name));
      expect(parts.reduce((sum, part) => sum + estimateTokens(part.text), 0) * scale).toBeLessThanOrEqual(
        limit,
      );
      expect(report.used).toBeLessThanOrEqual(limit);
      expect(report.used).toBe(report.sections.reduce((sum, one) => sum + one.tokens, 0));
      for (const [index, one] of sections.entries()) {
        const [{ text, kept, tokens }, { status }] = [parts[index], report.sections[index]];
        expect(tokens).toBe(estimateTokens(text));
        expect(text).toBe(status === "dropped" ? "" : send(one, kept));
        expect(kept).toBe(
          status === "kept" ? one.text : one.text.slice(0, Math.min(kept.length, one.text.length - 1)),
        );
        if (one.trimmable === false || need(sections) <= limit) expect(status).toBe("kept");
        if (status === "trimmed") expect(tokens).toBeGreaterThanOrEqual(one.minTokens ?? 1);
      }
    },
  );
  await fc.assert(property, { seed: 1, numRuns: 1000 });
});
