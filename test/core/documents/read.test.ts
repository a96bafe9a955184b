import { describe, expect, it, vi } from "vitest";
import { PDF_TYPE, WORD_TYPE } from "../../../src/core/documents/document.ts";
import { readPdf } from "../../../src/core/documents/pdf/read-pdf.ts";
import { readDocuments } from "../../../src/core/documents/read-documents.ts";
import {
  fileOf,
  lines,
  PIXEL,
  paragraph,
  pdf,
  pdfBytes,
  run,
  SCAN,
  word,
  wordBytes,
} from "../../support/files.ts";

vi.mock("../../../src/core/documents/pdf/read-pdf.ts", { spy: true });

const read = async (document, tag) => (await readDocuments([document], tag))[0];
const textOf = async (document) => (await read(document)).text;

describe("a PDF", () => {
  it("is its text, with a form feed after each page", async () => {
    const document = await read(pdf(["One.\nTwo.", "", "Three."]));
    expect(document).toMatchObject({ text: "One.\nTwo.\n\f\n\fThree.\n\f", pages: 3, scannedPages: [] });
    expect(document.file).toBeUndefined();
  });

  it("goes as a PDF if a page is a picture, under a stamp or not, or letters drawn as outlines", async () => {
    const stamped = { draw: `${SCAN.draw} ${lines("Scanned with a phone")}` };
    const logo = { draw: `q 90 0 0 40 0 0 cm /Im Do Q ${lines("Exhibit A")}` };
    const outlines = { draw: "10 10 m 20 30 l 30 10 l f ".repeat(40) };
    const blank = { draw: `${"0 0 612 792 re W n ".repeat(20)} 1 g 0 0 612 792 re f` };
    const document = await read(pdf(["Typed.", SCAN, stamped, logo, outlines, blank]));
    expect(document.scannedPages).toEqual([2, 3, 5]);
    expect(document.file.content.type).toBe("document");
  });

  it("takes a page for a scan, unlisted, if its operators could fill a Worker's memory", async () => {
    const clips = { draw: "0 0 612 792 re W n\n".repeat(60_000) };
    expect((await read(pdf(["Typed. ".repeat(15).concat("\n").repeat(3), clips]))).scannedPages).toEqual([2]);
  });

  it("keeps a footnote mark apart from a number, and has what was typed into its form", async () => {
    const draw = "BT /F 10 Tf 36 700 Td (Fee: $500) Tj /F 6 Tf 4 Ts (1) Tj ET";
    const extra = ["<< /Subtype /Widget /FT /Tx /T (Tenant) /V (Ada Byron) /Rect [0 0 99 20] >>"];
    const catalog = "/AcroForm << /Fields [5 0 R] >>";
    const form = pdf([{ draw, entries: "/Annots [5 0 R]" }], { extra, catalog });
    expect(await textOf(form)).toBe("Fee: $500¹\nTenant: Ada Byron\n\f");
  });

  it("is parsed once for twenty questions at once, and once more for another account", async () => {
    readPdf.mockClear();
    const file = pdf(["Asked twenty times."]);
    await Promise.all(Array.from({ length: 20 }, () => read(file, "a")));
    expect(readPdf).toHaveBeenCalledTimes(1);
    await read(file, "b");
    expect(readPdf).toHaveBeenCalledTimes(2);
  });

  it("may have its base64 broken into lines", async () => {
    const { data, mediaType } = pdf(["Wrapped."]);
    expect(await textOf({ data: data.replace(/.{76}/g, "$&\r\n"), mediaType })).toBe("Wrapped.\n\f");
  });
});

describe("a Word file", () => {
  const cell = (text, format = "") => `<w:tc><w:tcPr>${format}</w:tcPr>${paragraph(text)}</w:tc>`;
  const row = (cells, format = "") => `<w:tr><w:trPr>${format}</w:trPr>${cells.join("")}</w:tr>`;

  it("keeps a table's rows and columns, without a row that was deleted", async () => {
    const rows = [
      row([cell("Item"), cell(""), cell("Price")]),
      row([cell("Old"), cell("1"), cell("9")], "<w:del/>"),
      row([cell("Nuts &amp; bolts", '<w:gridSpan w:val="2"/>'), cell("12")]),
    ];
    expect(await textOf(word(`<w:tbl>${rows.join("")}</w:tbl>${paragraph("After.")}`))).toBe(
      "| Item |  | Price |\n| Nuts & bolts || 12 |\n\nAfter.",
    );
  });

  it("reads as it would with its tracked changes accepted", async () => {
    const body = [
      paragraph(
        `${run("Pay in ")}<w:del><w:r><w:delText>30</w:delText><w:tab/></w:r></w:del><w:ins>${run("45")}</w:ins>`,
        "<w:rPr><w:del/></w:rPr>",
      ),
      paragraph(`${run(" days.")}<w:moveFrom>${run("Moved.")}</w:moveFrom>${run("Hidden.", "<w:vanish/>")}`),
      paragraph(`<w:moveTo>${run("Moved.")}</w:moveTo><w:r><w:instrText>PAGE</w:instrText></w:r>`),
    ];
    expect(await textOf(word(body.join("")))).toBe("Pay in 45 days.\n\nMoved.");
  });

  it("has its header, its notes, each text box once, and marks on raised and struck text", async () => {
    const box = `<w:txbxContent>${paragraph("Boxed.")}</w:txbxContent>`;
    const body =
      paragraph(
        `${run("5 m")}${run("2", '<w:vertAlign w:val="superscript"/>')}${run(" free", "<w:strike/>")}<w:r><w:footnoteReference w:id="2"/></w:r>`,
      ) + paragraph(`<w:r><mc:Choice>${box}</mc:Choice><mc:Fallback>${box}</mc:Fallback></w:r>`);
    const header = `<w:hdr>${paragraph("Draft")}</w:hdr>`;
    const footnotes = `<w:footnotes><w:footnote w:type="separator" w:id="0"/><w:footnote w:id="2">${paragraph("Net.")}</w:footnote></w:footnotes>`;
    expect(await textOf(word(body, { header1: header, header2: header, footnotes }))).toBe(
      "Draft\n\n5 m²<s> free</s>[^2]\n\nBoxed.\n\n[^2]: Net.",
    );
  });

  it("has the clause numbers that Word would show", async () => {
    const level = (at, format, text, more = "") =>
      `<w:lvl w:ilvl="${at}"><w:start w:val="1"/><w:numFmt w:val="${format}"/>${more}<w:lvlText w:val="${text}"/></w:lvl>`;
    const levels =
      level(0, "upperRoman", "Article %1") +
      level(1, "decimal", "%1.%2", "<w:isLgl/>") +
      level(2, "lowerLetter", "(%3)");
    const numbering = `<w:numbering><w:abstractNum w:abstractNumId="7">${levels}</w:abstractNum><w:num w:numId="1"><w:abstractNumId w:val="7"/></w:num></w:numbering>`;
    const styles =
      '<w:styles><w:style w:styleId="H"><w:pPr><w:numPr><w:numId w:val="1"/></w:numPr></w:pPr></w:style></w:styles>';
    const item = (at) =>
      paragraph(
        "x",
        at ? `<w:numPr><w:ilvl w:val="${at}"/><w:numId w:val="1"/></w:numPr>` : '<w:pStyle w:val="H"/>',
      );
    const text = await textOf(word([0, 1, 2, 2, 1, 0, 1, 2].map(item).join(""), { numbering, styles }));
    expect(text.split(/ x\s*/)).toEqual([
      "Article I",
      "1.1",
      "(a)",
      "(b)",
      "1.2",
      "Article II",
      "2.1",
      "(a)",
      "",
    ]);
  });
});

describe("a refusal names its cause", () => {
  const whole = pdfBytes(["Some text that is long enough to be spoilt in its middle."]);
  const spoilt = (bytes, at) => Buffer.from(bytes).fill(0xff, at, at + 8);
  const key = `<${"ab".repeat(32)}>`;
  const trailer = `/Encrypt << /Filter /Standard /V 1 /R 2 /P -4 /O ${key} /U ${key} >> /ID [<01> <01>]`;
  const understated = () => {
    const bytes = wordBytes(paragraph("Text.") + " ".repeat(2 ** 20));
    bytes.writeUInt32LE(100, bytes.indexOf("PK\x01\x02") + 24);
    return bytes;
  };

  it.each([
    ["a PDF with a password", () => pdf(["Secret."], { trailer }), "is encrypted"],
    ["a PDF that was cut short", () => fileOf(whole.subarray(0, -200), PDF_TYPE), "its end is missing"],
    [
      "a PDF with a broken page",
      () => fileOf(spoilt(whole, whole.lastIndexOf("\nstream") + 10), PDF_TYPE),
      "is damaged",
    ],
    ["a PDF of a header alone", () => fileOf(Buffer.from("%PDF-1.4\n%%EOF"), PDF_TYPE), "is damaged"],
    ["too many pages", () => pdf(Array(2001).fill("")), "2001 pages, and the limit is 2000"],
    ["a PDF that unpacks too far", () => pdf([{ draw: " ".repeat(17 * 2 ** 20) }]), "limit of 16 MiB"],
    ["a scan that is to go as text", () => ({ ...pdf([SCAN]), visual: false }), "has no text layer"],
    [
      "Word sent as a PDF",
      () => ({ ...word(paragraph("x")), mediaType: PDF_TYPE }),
      `looks like ${WORD_TYPE}`,
    ],
    [
      "a web page sent as a PDF",
      () => fileOf(Buffer.from("<html>Sign in"), PDF_TYPE),
      "is not application/pdf",
    ],
    ["a PDF sent as an image", () => fileOf(whole, "image/png"), "looks like application/pdf"],
    ["Word with a password", () => fileOf(Buffer.from("d0cf11e0a1b11ae1", "hex"), WORD_TYPE), "is encrypted"],
    ["a broken Word file", () => fileOf(spoilt(wordBytes(paragraph("Text.")), 60), WORD_TYPE), "is damaged"],
    ["a Word file that understates its size", () => fileOf(understated(), WORD_TYPE), "is damaged"],
    ["Word with no text", () => word(paragraph("<w:r><w:drawing/></w:r>")), "has no text"],
    ["Word with too much text", () => word(paragraph("a".repeat(5_000_001))), "5000000 characters"],
    ["a data URL", () => ({ ...PIXEL, data: `data:image/png;base64,${PIXEL.data}` }), "is not base64"],
    ["a PDF pasted as text", () => ({ text: whole.toString() }), "This is a file, not text"],
    ["base64 pasted as text", () => ({ text: whole.toString("base64") }), "This is a file, not text"],
    ["both text and data", () => ({ ...PIXEL, text: "x" }), "either text, or data"],
    ["data with no type", () => ({ data: PIXEL.data }), "/documents/0/mediaType"],
  ])("%s", async (_, make, message) => {
    await expect(read(make())).rejects.toMatchObject({
      code: "validation_failed",
      message: expect.stringContaining(message),
    });
  });

  it("but a text about PDFs is a text", async () => {
    expect(await textOf({ text: "%PDF-1.4 is how such a file starts." })).toContain("starts");
  });
});
