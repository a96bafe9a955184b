import { Validator } from "@cfworker/json-schema";
import { compileOutput } from "../../../src/core/output/compile.ts";
import { readAnswer } from "../../../src/core/output/read.ts";

// Each row is our CPU time over that of the least a caller could do: the validator alone, with no schema
// check, strict form, work limit or rules.

const row = {
  type: "object",
  properties: {
    sku: { type: "string", maxLength: 20 },
    quantity: { type: "integer", minimum: 1 },
    price: { type: ["integer", "null"] },
    unit: { enum: ["each", "box"] },
    note: { type: "string" },
  },
  required: ["sku", "quantity", "price", "unit"],
};
const invoice = (title) => ({
  title,
  type: "object",
  properties: {
    issued: { type: "string", format: "date" },
    due: { type: ["string", "null"], format: "date" },
    lines: { type: "array", items: row },
  },
  required: ["issued", "due", "lines"],
});
const rules = [
  { rule: "due >= issued", message: "Due before it was issued." },
  { rule: "lines.all(l, l.price * l.quantity >= 0)", message: "A line is negative." },
];
const answer = (count) =>
  JSON.stringify({
    issued: "2031-01-01",
    due: "2031-02-01",
    lines: Array.from({ length: count }, (_, n) => ({
      sku: `s${n}`,
      quantity: 2,
      price: n,
      unit: "box",
      note: null,
    })),
  });

async function microseconds(task, rounds) {
  const samples = [];
  for (let sample = 0; sample < 7; sample++) {
    const start = process.cpuUsage();
    for (let round = 0; round < rounds; round++) await task();
    const { user, system } = process.cpuUsage(start);
    samples.push((user + system) / rounds);
  }
  return samples.sort((a, b) => a - b)[3];
}

async function report(name, ours, plain, rounds) {
  const [a, b] = [await microseconds(ours, rounds), await microseconds(plain, rounds)];
  console.log(
    `${name.padEnd(38)}${a.toFixed(0).padStart(7)} µs${(a / b).toFixed(2).padStart(8)}× the validator alone`,
  );
}

let fresh = 0;
const compile = (title, more = {}) => compileOutput({ type: "object", schema: invoice(title), ...more });
const build = () => new Validator(structuredClone(invoice("")), "2020-12");
await report("Compile a schema seen before", () => compile("seen", { rules }), build, 2000);
await report("Compile a new schema", () => compile(`n${fresh++}`), build, 500);
await report("Compile a new schema with two rules", () => compile(`n${fresh++}`, { rules }), build, 500);

const validator = build();
for (const [label, more] of [
  ["", {}],
  [", two rules", { rules }],
]) {
  const output = await compile("read", more);
  for (const count of [10, 5000]) {
    const text = answer(count);
    const plain = text.replaceAll(',"note":null', "");
    if ("errors" in (await readAnswer(output, text)))
      throw new Error("The benchmark's answer must be valid.");
    const rounds = Math.ceil(10_000 / count);
    await report(
      `Check ${count} rows${label}`,
      () => readAnswer(output, text),
      () => validator.validate(JSON.parse(plain)),
      rounds,
    );
  }
}
