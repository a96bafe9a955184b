import { parseFileName, stemTest } from "../../core/prompts/file-name.ts";

/** What the names of a folder's files say, before any is read. */
export interface Index {
  fileNames: string[];
  /** The prompt files, and those that were meant to be: passing over one would leave it out of a push unnoticed. */
  candidates: string[];
  stems: string[];
  versionsOf(name: string): { fileName: string; version: number }[];
}

export function indexOf(all: string[]): Index {
  // Editors and macOS leave hidden copies beside a file.
  const fileNames = all.filter((name) => !name.startsWith(".")).sort();
  const entries = fileNames.flatMap((fileName) => {
    const parsed = parseFileName(fileName);
    return parsed ? { fileName, ...parsed } : [];
  });
  return {
    fileNames,
    candidates: fileNames.filter((fileName) => /@.*\.md(\.txt)?$/i.test(fileName)),
    stems: entries.map(({ stem }) => stem),
    versionsOf(name) {
      const matches = stemTest(name);
      return entries.filter(({ stem }) => matches(stem));
    },
  };
}
