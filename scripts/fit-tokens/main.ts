import { writeFileSync } from "node:fs";
import { fitTables } from "./fit.ts";
import { readSamples } from "./samples.ts";
import { accuracyTable, crossValidate } from "./validate.ts";

const samples = readSamples();
const tables = fitTables(samples);
const base64 = (table: Uint8Array): string => Buffer.from(table).toString("base64");

writeFileSync(
  new URL("../../src/core/models/tokens/table.ts", import.meta.url),
  `// Written by \`npm run fit:tokens\`. One byte an entry, in base64, laid out as scan.ts describes.
export const TABLES: { old: string; new: string } = {
  old: "${base64(tables.old)}",
  new: "${base64(tables.new)}",
};
`,
);

const sources = new Set(samples.map((sample) => sample.source)).size;
console.log(`Wrote the table from ${samples.length} texts in ${sources} sources. Cross-validating…\n`);
console.log(accuracyTable(crossValidate(samples)));
