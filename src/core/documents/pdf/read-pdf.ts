import { strToU8 } from "fflate";
import { getDocumentProxy } from "unpdf";
import type { PDFPageProxy } from "unpdf/pdfjs";
import { type ExtractedText, PAGE_END } from "../document.ts";
import { UnreadableFile } from "../file-type.ts";
import { assertTextFits, MAX_PAGES } from "../limits.ts";
import { superscript } from "../superscript.ts";
import { checkProtected } from "./check-protected.ts";
import { checkStreams } from "./check-streams.ts";
import { isScanned } from "./scanned.ts";

interface TextItem {
  str: string;
  hasEOL: boolean;
  height: number;
  transform: number[];
}

/** A PDF's text layer. `binary` has one byte to a character. */
export async function readPdf(binary: string): Promise<ExtractedText & { isEncrypted: boolean }> {
  const bytes = strToU8(binary, true);
  const measured = checkStreams(binary, bytes);
  const pdf = await getDocumentProxy(bytes, { verbosity: 0, maxImageSize: 0 }).catch(refuse);
  try {
    const pages = pdf.numPages;
    if (pages > MAX_PAGES)
      throw new UnreadableFile(`has ${pages} pages, and the limit is ${MAX_PAGES}. Split it.`);
    const largestDrawing = measured ?? (await checkProtected(pdf, binary.length));
    const { info } = await pdf.getMetadata();
    const { EncryptFilterName, IsAcroFormPresent } = Object(info);
    const scannedPages: number[] = [];
    let text = "";
    for (let number = 1; number <= pages; number++) {
      const page = await pdf.getPage(number);
      const written = await textOf(page, text.length);
      if (await isScanned(page, written, largestDrawing)) scannedPages.push(number);
      text += `${written}${IsAcroFormPresent ? await formValuesOf(page) : ""}\n${PAGE_END}`;
      assertTextFits(text.length);
      page.cleanup();
    }
    return { text: text.toWellFormed(), pages, scannedPages, isEncrypted: Boolean(EncryptFilterName) };
  } catch (error) {
    return refuse(error);
  } finally {
    await pdf.loadingTask.destroy();
  }
}

async function textOf(page: PDFPageProxy, lengthSoFar: number): Promise<string> {
  const pieces: string[] = [];
  let length = lengthSoFar;
  let last: TextItem | undefined;
  const reader: ReadableStreamDefaultReader<{ items: TextItem[] }> = page.streamTextContent().getReader();
  for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
    for (const item of chunk.value.items) {
      pieces.push(last && isRaised(item, last) ? superscript(item.str) : item.str, item.hasEOL ? "\n" : "");
      length += item.str.length;
      last = item;
    }
    assertTextFits(length);
  }
  return pieces.join("").replaceAll(PAGE_END, " ");
}

function isRaised(item: TextItem, last: TextItem): boolean {
  const rise = (item.transform[5] ?? 0) - (last.transform[5] ?? 0);
  return !last.hasEOL && item.height < last.height * 0.8 && rise > last.height * 0.2 && rise < last.height;
}

/** What was typed or ticked in a form is not part of its page's text. */
async function formValuesOf(page: PDFPageProxy): Promise<string> {
  const lines = (await page.getAnnotations()).flatMap(
    ({ fieldName, alternativeText, fieldValue, hidden }) => {
      const value = [fieldValue ?? []].flat().join(", ");
      return fieldName && value && !hidden ? `\n${alternativeText || fieldName}: ${value}` : [];
    },
  );
  return [...new Set(lines)].join("").replaceAll(PAGE_END, " ");
}

function refuse(error: unknown): never {
  if (error instanceof UnreadableFile) throw error;
  if (Object(error).name === "PasswordException")
    throw new UnreadableFile("is encrypted. Save a copy without its password.");
  throw new UnreadableFile("is damaged, and cannot be read as a PDF. Download or export it again.", {
    cause: error,
  });
}
