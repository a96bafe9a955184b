import { strFromU8, strToU8 } from "fflate";
import type { PDFDocumentProxy } from "unpdf/pdfjs";
import { UnreadableFile } from "../file-type.ts";
import { MAX_PROTECTED_MIB } from "../limits.ts";
import { checkStreams } from "./check-streams.ts";

const BLANK_PDF = `%PDF-1.4
1 0 obj <</Type /Catalog /Pages 2 0 R>> endobj
2 0 obj <</Type /Pages /Count 1 /Kids [3 0 R]>> endobj
3 0 obj <</Type /Page /Parent 2 0 R /MediaBox [0 0 9 9]>> endobj
trailer <</Root 1 0 R>>
%%EOF`;

/**
 * `checkStreams` for a PDF that is encrypted but opens without a password. When PDF.js merges two files, it copies
 * their streams decrypted and still packed, so the file is merged with a blank page and the result is checked.
 */
export async function checkProtected(pdf: PDFDocumentProxy, fileBytes: number): Promise<number> {
  const advice = "Save a copy without protection.";
  if (fileBytes > MAX_PROTECTED_MIB * 2 ** 20)
    throw new UnreadableFile(
      `is encrypted, and over the limit of ${MAX_PROTECTED_MIB} MiB for that. ${advice}`,
    );
  const copy = await pdf.extractPages([{ document: null }, { document: strToU8(BLANK_PDF) }]);
  const largestDrawing = copy ? checkStreams(strFromU8(copy, true), copy) : undefined;
  if (largestDrawing === undefined)
    throw new UnreadableFile(`is encrypted, and its size cannot be checked. ${advice}`);
  return largestDrawing;
}
