import { createHash } from "node:crypto";
import { deflateSync } from "node:zlib";
import { strToU8, zipSync } from "fflate";
import { PDF_TYPE, WORD_TYPE } from "../../src/core/documents/document.ts";

// Small PDF and Word files, written from the formats' specifications.

/** A page that is one picture, as a scanner makes it. */
export const SCAN = { draw: "q 612 0 0 792 0 0 cm /Im Do Q" };

export const lines = (text) =>
  `BT /F 9 Tf 12 TL 36 760 Td ${text
    .split("\n")
    .map((line) => `(${line.replace(/[()\\]/g, "\\$&")}) '`)
    .join(" ")} ET`;

const stream = (dictionary, bytes) =>
  `<< ${dictionary} /Length ${bytes.length} >>\nstream\n${bytes.toString("latin1")}\nendstream`;

const md5 = (...parts) => createHash("md5").update(Buffer.concat(parts)).digest();

function rc4(key, bytes) {
  const state = Array.from({ length: 256 }, (_, n) => n);
  let j = 0;
  function swap(i, extra) {
    j = (j + state[i] + extra) % 256;
    [state[i], state[j]] = [state[j], state[i]];
    return state[(state[i] + state[j]) % 256];
  }
  for (let i = 0; i < 256; i++) swap(i, key[i % key.length]);
  j = 0;
  return bytes.map((byte, n) => byte ^ swap((n + 1) % 256, 0));
}

// The standard handler's second revision, with an owner's password and none to open the file.
const NO_PASSWORD = Buffer.from("28bf4e5e4e758a4164004e56fffa01082e2e00b6d0683e802f0ca9fe6453697a", "hex");
const OWNER = Buffer.alloc(32, 0xab);
const KEY = md5(NO_PASSWORD, OWNER, Buffer.from("fcffffff01", "hex")).subarray(0, 5);
const PROTECTION = `/ID [<01> <01>] /Encrypt << /Filter /Standard /V 1 /R 2 /P -4
  /O <${OWNER.toString("hex")}> /U <${rc4(KEY, NO_PASSWORD).toString("hex")}> >>`;
const encrypt = (number, bytes) =>
  rc4(md5(KEY, Buffer.from([number, number >> 8, 0, 0, 0])).subarray(0, 10), bytes);

/** Each page is its text, `{ draw }` with its operators, or `{ filter, packed }` with its stream. */
export function pdfBytes(
  pages,
  { isProtected = false, trailer = isProtected ? PROTECTION : "", catalog = "", extra = [] } = {},
) {
  const sealed = (number, bytes) => (isProtected ? encrypt(number, bytes) : bytes);
  const first = 5 + extra.length;
  const objects = [
    `<< /Type /Catalog /Pages 2 0 R ${catalog} >>`,
    `<< /Type /Pages /Count ${pages.length} /Kids [${pages.map((_, n) => `${first + 2 * n} 0 R`).join(" ")}] >>`,
    "<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica >>",
    stream(
      "/Subtype /Image /Width 2 /Height 2 /ColorSpace /DeviceGray /BitsPerComponent 8",
      Buffer.from("0a9z"),
    ),
    ...extra,
    ...pages.flatMap((page, n) => [
      `<< /Type /Page /Parent 2 0 R /MediaBox [0 0 612 792] /Contents ${first + 1 + 2 * n} 0 R ${page.entries ?? ""}
         /Resources << /Font << /F 3 0 R >> /XObject << /Im 4 0 R >> >> >>`,
      stream(
        `/Filter ${page.filter ?? "/FlateDecode"}`,
        sealed(first + 1 + 2 * n, page.packed ?? deflateSync(page.draw ?? lines(page))),
      ),
    ]),
  ];
  let file = "%PDF-1.4\n";
  let table = `xref\n0 ${objects.length + 1}\n0000000000 65535 f \n`;
  for (const [index, object] of objects.entries()) {
    table += `${String(file.length).padStart(10, "0")} 00000 n \n`;
    file += `${index + 1} 0 obj\n${object}\nendobj\n`;
  }
  const end = `trailer\n<< /Size ${objects.length + 1} /Root 1 0 R ${trailer} >>\nstartxref\n${file.length}\n%%EOF\n`;
  return Buffer.from(file + table + end, "latin1");
}

export const run = (text, format = "") => `<w:r><w:rPr>${format}</w:rPr><w:t>${text}</w:t></w:r>`;
export const paragraph = (text, format = "") =>
  `<w:p><w:pPr>${format}</w:pPr>${text.startsWith("<") ? text : run(text)}</w:p>`;

/** `parts` are the other files under word/, by name. */
export function wordBytes(body, parts = {}) {
  const all = { document: `<w:document><w:body>${body}</w:body></w:document>`, ...parts };
  const entries = Object.entries(all).map(([name, xml]) => [`word/${name}.xml`, strToU8(xml)]);
  return Buffer.from(zipSync(Object.fromEntries(entries), { level: 1, mtime: "2026-01-01" }));
}

export const fileOf = (bytes, mediaType) => ({ data: bytes.toString("base64"), mediaType });
export const pdf = (...args) => fileOf(pdfBytes(...args), PDF_TYPE);
export const word = (...args) => fileOf(wordBytes(...args), WORD_TYPE);

export const PIXEL = {
  data: "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==",
  mediaType: "image/png",
};
