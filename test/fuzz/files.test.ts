import { expect } from "vitest";
import { PDF_TYPE, WORD_TYPE } from "../../src/core/documents/document.ts";
import { readDocuments } from "../../src/core/documents/read-documents.ts";
import { fileOf, lines, PIXEL, paragraph, pdfBytes, run, SCAN, wordBytes } from "../support/files.ts";
import { spoilt, words } from "./mutate.ts";
import { fuzz } from "./parser.ts";

const listed = (level) => `<w:numPr><w:ilvl w:val="${level}"/><w:numId w:val="1"/></w:numPr>`;
const BODY =
  `<w:tbl><w:tr><w:tc><w:tcPr><w:gridSpan w:val="2"/></w:tcPr>${paragraph("One.")}</w:tc></w:tr></w:tbl>` +
  paragraph("Two.", listed(0)) +
  paragraph(`${run("Old", "<w:strike/>")}<w:r><w:footnoteReference w:id="1"/></w:r>`, listed(1));
const level = (index, format, pattern) =>
  `<w:lvl w:ilvl="${index}"><w:start w:val="1"/><w:numFmt w:val="${format}"/><w:lvlText w:val="${pattern}"/></w:lvl>`;
const PARTS = {
  numbering: `<w:numbering><w:abstractNum w:abstractNumId="0">${level(0, "upperRoman", "%1.")}${level(1, "lowerLetter", "%1(%2)")}</w:abstractNum><w:num w:numId="1"><w:abstractNumId w:val="0"/></w:num></w:numbering>`,
  footnotes: `<w:footnotes><w:footnote w:id="1">${paragraph("Note.")}</w:footnote></w:footnotes>`,
};
const ATTRIBUTES = words("-1 0 1.5 9 4001 1e9 1e999 x %9 __proto__");
const OPERATORS = words("BT ET q Q Do cm Tf Tj TJ Tm BI ID EI ( ) [ ] << >> / % 0 -1 1e9 /Im");

/** Each format's header, for 2 by 3 pixels. */
const IMAGES = {
  "image/png": Buffer.from(PIXEL.data, "base64"),
  "image/gif": Buffer.from("47494638396102000300000000", "hex"),
  "image/jpeg": Buffer.from("ffd8ffe000044a46ffc0000b080003000201011100ffd9", "hex"),
  "image/webp": Buffer.from("524946461600000057454250565038580a00000000000000010000020000", "hex"),
};

function spoiltBytes(roll, whole) {
  const bytes = Buffer.from(whole);
  roll.times(1, 2, () => bytes.writeUInt8(roll.between(0, 255), roll.between(0, bytes.length - 1)));
  return roll.chance(0.1) ? bytes.subarray(0, roll.between(1, bytes.length)) : bytes;
}

function spoiltXml(roll, xml) {
  if (roll.chance(0.3)) return String(spoiltBytes(roll, xml));
  return xml.replace(/"[^"]*"/g, (value) => (roll.chance(0.15) ? `"${roll.pick(ATTRIBUTES)}"` : value));
}

const spoiltPdf = (roll) =>
  roll.chance(0.6)
    ? spoiltBytes(roll, pdfBytes(["One.\nTwo.", SCAN, " "], { isProtected: roll.chance(0.2) }))
    : pdfBytes([
        {
          draw: spoilt(
            roll,
            `${lines("One.\nTwo.")} ${SCAN.draw}`,
            OPERATORS.map((word) => ` ${word} `),
          ),
        },
      ]);

const spoiltWord = (roll) =>
  roll.chance(0.3)
    ? spoiltBytes(roll, wordBytes(BODY, PARTS))
    : wordBytes(spoiltXml(roll, BODY), { ...PARTS, numbering: spoiltXml(roll, PARTS.numbering) });

const MAKERS = [
  [PDF_TYPE, spoiltPdf],
  [WORD_TYPE, spoiltWord],
  ...Object.entries(IMAGES).map(([mediaType, bytes]) => [mediaType, (roll) => spoiltBytes(roll, bytes)]),
];

for (const [mediaType, make] of MAKERS) {
  fuzz(
    `a spoilt ${mediaType} is read or refused, and never sent as empty text`,
    100,
    (roll) => fileOf(make(roll), mediaType),
    async (document) => {
      const [{ text, file }] = await readDocuments([document]);
      expect(file !== undefined || /\S/.test(text)).toBe(true);
      expect(text).not.toMatch(/undefined|NaN|Infinity/);
    },
  );
}
