import { beforeAll, describe, expect, test } from "vitest";
import { corpusTrials, score } from "../../bench/grounding/accuracy.ts";
import { CORPUS, readCorpus } from "../../support/corpus.ts";

describe.skipIf(!CORPUS)("on public data", () => {
  let trials: ReturnType<typeof corpusTrials>;
  beforeAll(() => {
    trials = corpusTrials();
  });

  test.each([
    ["quotes", 0.99],
    ["hardQuotes", 80 / 91],
    ["dates", 0.97],
    ["datesInPdf", 0.97],
  ])("%s: a share of at least %d is grounded", (name, share) => {
    const { grounded, total } = score(trials[name]);
    expect(grounded.length / total).toBeGreaterThanOrEqual(share);
  });

  test.each(["changedDigit", "notLeftOut", "wrongDate"])("%s: none is grounded", (name) => {
    const { grounded, total } = score(trials[name]);
    expect(total).toBeGreaterThan(20);
    expect(grounded).toEqual([]);
  });

  test.each(["NFC", "NFD", "NFKC"])(
    "every paragraph of every language is found when quoted in %s",
    (form) => {
      for (const { text } of readCorpus("multilingual.jsonl")) {
        const paragraphs = text
          .split("\n")
          .map((line) => line.trim())
          .filter((line) => line.length > 30);
        const claims = paragraphs.map((paragraph) => ({ quote: paragraph.normalize(form), value: true }));
        const { grounded, failed } = score([{ text, claims }]);
        expect(failed).toEqual([]);
        expect(grounded.length).toBeGreaterThan(10);
        const misplaced = grounded.filter(
          ({ start, end }, index) => !paragraphs[index].includes(text.slice(start, end)),
        );
        expect(misplaced).toEqual([]);
      }
    },
  );
});
