// Kept apart from the schemas, so that the console can use them without loading Zod.

export const PDF_TYPE = "application/pdf";
export const WORD_TYPE = "application/vnd.openxmlformats-officedocument.wordprocessingml.document";

/** Ends each page of a PDF's text, as it does in the output of `pdftotext`. */
export const PAGE_END = "\f";
