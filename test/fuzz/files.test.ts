import { expect } from "vitest";
import { PDF_TYPE, WORD_TYPE } from "../../src/core/documents/document.ts";
import { readDocuments } from "../../src/core/documents/read-documents.ts";
import { fileOf, paragraph, pdfBytes, SCAN, wordBytes } from "../support/files.ts";
import { fuzz } from "./parser.ts";

const XML = `<w:tbl><w:tr><w:tc>${paragraph("One.")}</w:tc></w:tr></w:tbl>${paragraph("Two.")}`;

function spoilt(whole, roll) {
  const bytes = Buffer.from(whole);
  roll.times(1, 2, () => bytes.writeUInt8(roll.between(0, 255), roll.between(0, bytes.length - 1)));
  return bytes;
}

const MAKERS = [
  [PDF_TYPE, (roll) => spoilt(pdfBytes(["One.\nTwo.", SCAN, " "]), roll)],
  [
    WORD_TYPE,
    (roll) => (roll.chance(0.5) ? spoilt(wordBytes(XML), roll) : wordBytes(String(spoilt(XML, roll)))),
  ],
];

for (const [mediaType, make] of MAKERS) {
  fuzz(
    `a spoilt ${mediaType} is read or refused, and never sent as empty text`,
    100,
    (roll) => fileOf(make(roll), mediaType),
    async (document) => {
      const [{ text, file }] = await readDocuments([document]);
      expect(file !== undefined || /\S/.test(text)).toBe(true);
    },
  );
}
