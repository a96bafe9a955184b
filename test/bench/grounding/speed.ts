import { verifyCitations } from "../../../src/core/grounding/verify.ts";

const WORDS =
  `the the of of and to in any by or shall party agreement supplier customer services notice written term
  such under with this provided obligations including without limitation confidential information rights payment
  applicable law termination breach reasonable prior consent affiliates “Products” licensee’s non-exclusive`.split(
    /\s+/,
  );

function seeded(seed) {
  let state = seed;
  return (below) => {
    state = (state * 48271) % 2147483647;
    return state % below;
  };
}

/** Text of `size` units, with 20 clauses spread through it that each state a value. */
function withClauses(size, filler) {
  const claims = Array.from({ length: 20 }, (_, n) => {
    const clauses = [
      [
        `Order ${n} takes effect on the ${n + 4}th day of March, 2025`,
        `2025-03-${String(n + 4).padStart(2, "0")}`,
      ],
      [`the fee for order ${n} is USD ${n + 1},250.50 each year`, (n + 1) * 1000 + 250.5],
      [`order ${n} may be ended on ninety (90) days’ written notice`, 90, { match: "days" }],
      [`order ${n} is governed by the laws of the State of Delaware`, "Delaware"],
    ];
    const [quote, value, options = {}] = clauses[n % 4];
    return { quote, value, options };
  });
  return { text: claims.map(({ quote }) => `${filler(size / 20)}\n${quote}.\n`).join(""), claims, found: 20 };
}

function prose(word) {
  const random = seeded(1);
  return (size) => {
    let text = "";
    while (text.length < size) {
      const words = Array.from({ length: 30 }, () => word(random));
      text += `${random(20)}.${random(10)} ${words.slice(0, 15).join(" ")},\n${words.slice(15).join(" ")}. `;
    }
    return text;
  };
}

const english = () => prose((random) => WORDS[random(WORDS.length)]);
const script = (first, count) =>
  prose((random) => String.fromCodePoint(...Array.from({ length: 5 }, () => first + random(count))));
const absent = (text, count, quote) => ({
  text,
  claims: Array.from({ length: count }, (_, n) => ({ quote: quote(n), value: true, options: {} })),
  found: 0,
});

/** A price list with a quote for each line. The quotes name no item, and come in reverse order. */
function unindexed(length) {
  const claims = Array.from({ length }, (_, n) => ({ quote: `Part ${n} costs $${n}.25`, value: n + 0.25 }));
  const text = claims.map(({ quote }) => quote).join("\n");
  return {
    value: claims.map(({ value }) => value),
    citations: claims.map(({ quote }) => ({ field: "[]", quote })).reverse(),
    documents: [{ id: "document", text }],
    cite: ["[]"],
  };
}

export const WORKLOADS = {
  "contract, 20 quotes": (size) => withClauses(size, english()),
  "contract, 50 absent quotes": (size) =>
    absent(english()(size), 50, (n) => `the supplier shall under this agreement pay ${n} of the rights`),
  "Chinese, 20 quotes": (size) => withClauses(size, script(0x4e00, 3000)),
  "Hindi, 20 quotes": (size) => withClauses(size, script(0x0920, 45)),
  "Korean, 20 quotes": (size) => withClauses(size, script(0xac00, 2000)),
  "digits, 20 quotes": (size) => withClauses(size, script(0x30, 10)),
  "one letter, 5 near misses": (size) =>
    absent("a".repeat(size), 5, (n) => `${"a".repeat(500 + n)}b${"a".repeat(500)}`),
  "one digit, 5 quotes clipped everywhere": (size) => absent("1".repeat(size), 5, (n) => "1".repeat(500 + n)),
};

/** CPU milliseconds for one call: the best of some rounds, as other work on the machine only adds. */
function cpuTime(work, calls) {
  const rounds = Array.from({ length: 3 }, () => {
    const start = process.cpuUsage();
    for (let call = 0; call < calls; call++) work();
    const { user, system } = process.cpuUsage(start);
    return (user + system) / 1000 / calls;
  });
  return Math.min(...rounds);
}

export function time({ text: written, claims, found }) {
  const body = JSON.stringify({ text: written });
  const { text } = JSON.parse(body);
  const answer = {
    value: claims.map(({ value }) => value),
    citations: claims.map(({ quote }, index) => ({ field: `[${index}]`, quote })),
    documents: [{ id: "document", text }],
    cite: Object.fromEntries(claims.map(({ options }, index) => [`[${index}]`, options])),
  };
  const grounded = verifyCitations(answer).report.fields.filter(({ status }) => status === "grounded");
  if (grounded.length !== found)
    throw new Error(`Expected ${found} grounded fields, got ${grounded.length}.`);
  const calls = Math.ceil(2_000_000 / text.length);
  return {
    verify: cpuTime(() => verifyCitations(answer), calls),
    json: cpuTime(() => JSON.stringify(JSON.parse(body)), calls),
  };
}

export function timeUnindexed(count) {
  const answer = unindexed(count);
  if (verifyCitations(answer).report.ratio !== 1) throw new Error("Expected every price to be grounded.");
  return cpuTime(() => verifyCitations(answer), 1000 / count);
}
