import { verifyCitations } from "../../../src/core/grounding/verify.ts";
import { readCorpus } from "../../support/corpus.ts";

/** The baseline: fold white space, case and quote marks, then ask only whether the quote is there. */
function plainFold(text) {
  return text.toLowerCase().replace(/[“”]/g, '"').replace(/[‘’]/g, "'").replace(/\s+/g, " ").trim();
}

/** A trial is a document and its claims: `{ quote, value, options }`. */
export function score(trials) {
  const result = { total: 0, plain: 0, grounded: [], failed: [] };
  for (const { text, claims } of trials) {
    const folded = plainFold(text);
    const { report } = verifyCitations({
      value: claims.map(({ value }) => value),
      citations: claims.map(({ quote }, index) => ({ field: `[${index}]`, quote })),
      documents: [{ id: "contract", text }],
      cite: Object.fromEntries(claims.map(({ options = {} }, index) => [`[${index}]`, options])),
    });
    result.total += claims.length;
    result.plain += claims.filter(({ quote }) => folded.includes(plainFold(quote))).length;
    for (const field of report.fields)
      result[field.status === "grounded" ? "grounded" : "failed"].push(field);
  }
  return result;
}

const presence = (quote) => ({ quote, value: true, options: { minLength: 0 } });

function verbatimQuotes({ labels }) {
  return Object.values(labels)
    .flatMap(({ quotes }) => quotes)
    .filter((quote) => !quote.includes("<omitted>"));
}

/** The labelled agreement date, if its quote has the label's day and year among its numbers. */
function writtenDate({ labels }) {
  const { value, quotes } = labels.agreement_date;
  const [, month, day, short] = /^(\d\d?)\/(\d\d?)\/(\d\d)$/.exec(value)?.map(Number) ?? [];
  const year = short + (short > 50 ? 1900 : 2000);
  const quote = quotes.find((text) => {
    const numbers = text.match(/\d+/g)?.map(Number) ?? [];
    return numbers.includes(day) && (numbers.includes(year) || numbers.includes(short));
  });
  return quote ? [{ quote, year, month, day }] : [];
}

const iso = (year, month, day) => new Date(Date.UTC(year, month - 1, day)).toISOString().slice(0, 10);

function withEachDigitChanged(quote) {
  return Array.from(
    quote.matchAll(/\d/g),
    ({ 0: digit, index }) => quote.slice(0, index) + ((Number(digit) + 1) % 10) + quote.slice(index + 1),
  );
}

function withEachNotLeftOut(quote) {
  return Array.from(quote.matchAll(/\bnot\s+/g), ({ 0: not, index }) => {
    return quote.slice(0, index) + quote.slice(index + not.length);
  });
}

/** Every set of trials that the public contracts give, by name. */
export function corpusTrials() {
  const pdfs = new Map(readCorpus("contracts_pdftotext.jsonl").map(({ id, text }) => [id, text]));
  const contracts = readCorpus("contracts.jsonl").map((contract) => ({
    ...contract,
    pdf: pdfs.get(contract.id),
  }));
  const trials = (source, claimsOf) =>
    contracts.map((contract) => ({ text: contract[source], claims: claimsOf(contract) }));
  const dates = (options) => (contract) =>
    writtenDate(contract).map(({ quote, year, month, day }) => ({
      quote,
      value: iso(year, month, day),
      options,
    }));
  // An altered quote that the contract happens to have elsewhere is a true quote.
  const altered = (alter) => (contract) => {
    const folded = plainFold(contract.text);
    const quotes = verbatimQuotes(contract).flatMap(alter);
    return quotes.filter((quote) => !folded.includes(plainFold(quote))).map(presence);
  };

  return {
    quotes: trials("pdf", (contract) => verbatimQuotes(contract).map(presence)),
    hardQuotes: readCorpus("citation_cases.jsonl").map(({ quote, excerpt }) => ({
      text: excerpt,
      claims: [presence(quote)],
    })),
    dates: trials("text", dates({})),
    datesInPdf: trials("pdf", dates({})),
    changedDigit: trials("text", altered(withEachDigitChanged)),
    notLeftOut: trials("text", altered(withEachNotLeftOut)),
    wrongDate: trials("text", (contract) =>
      writtenDate(contract).flatMap(({ quote, year, month, day }) =>
        [
          iso(year, month, day + 1),
          iso(year, month + 1, day),
          iso(year + 1, month, day),
          iso(year - 100, month, day),
        ].map((value) => ({ quote, value })),
      ),
    ),
  };
}
