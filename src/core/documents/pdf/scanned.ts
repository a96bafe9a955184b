import { OPS, type PDFPageProxy } from "unpdf/pdfjs";

/** A scan often has a little real text on it: a page number, a stamp, or the scanner's name. */
const STAMP_LENGTH = 200;
/** The share of such a page that its pictures must cover. A logo covers less. */
const SCAN_SHARE = 0.25;
/** In square points. A transform that scales a unit square to this much is placing a picture. */
const PICTURE_AREA = 1000;
/** A blank page may have a background and a few rules. Letters drawn as outlines take far more numbers. */
const BLANK_PATH_LENGTH = 200;

/** A page's operators take over ten times the memory of its stream, so those of a plan or a map are not listed. */
const MAX_DRAWING_BYTES = 2 ** 20;
/** Text in a font that cannot be mapped to characters has no glyphs. Nor has a blank page's empty header. */
const BLANK_EMPTY_TEXTS = 4;

/** Whether a page shows something that its text lacks. A blank page does not. `largestDrawing` is the file's, in bytes. */
export async function isScanned(page: PDFPageProxy, text: string, largestDrawing: number): Promise<boolean> {
  const { length } = text.replace(/\s+/g, "");
  if (length > STAMP_LENGTH) return false;
  if (largestDrawing > MAX_DRAWING_BYTES) return true;
  const { pictureArea, pathLength, hasLetters } = await drawingOf(page);
  if (length === 0) return pictureArea > 0 || pathLength > BLANK_PATH_LENGTH || hasLetters;
  const { width, height } = page.getViewport({ scale: 1 });
  return pictureArea >= width * height * SCAN_SHARE;
}

/** Pictures are left out of the operators, so as not to be decoded. The transforms that place them remain. */
async function drawingOf(
  page: PDFPageProxy,
): Promise<{ pictureArea: number; pathLength: number; hasLetters: boolean }> {
  const { fnArray, argsArray } = await page.getOperatorList();
  const drawing = { pictureArea: 0, pathLength: 0, hasLetters: false };
  const saved: number[] = [];
  let area = 1;
  let emptyTexts = 0;
  for (const [index, operator] of fnArray.entries()) {
    const args = argsArray[index];
    if (operator === OPS.save) saved.push(area);
    else if (operator === OPS.restore) area = saved.pop() ?? 1;
    // A path that ends unpainted only clips, and a browser's blank page has many.
    else if (operator === OPS.constructPath && args[0] !== OPS.endPath)
      drawing.pathLength += args[1][0]?.length ?? 0;
    else if (operator === OPS.showText)
      drawing.hasLetters ||= args[0].length === 0 ? ++emptyTexts > BLANK_EMPTY_TEXTS : isVisible(args[0]);
    else if (operator === OPS.transform) {
      area *= Math.abs(args[0] * args[3] - args[1] * args[2]);
      if (area >= PICTURE_AREA) drawing.pictureArea += area;
    }
  }
  return drawing;
}

function isVisible(glyphs: ({ unicode?: string } | null)[]): boolean {
  return glyphs.some((glyph) => glyph?.unicode?.trim());
}
