import { messageOf, PreambleError } from "../../core/errors.ts";
import { fileFault } from "../../core/prompts/file.ts";

/** Where prompt files come from. `read` takes what `pathOf` gives. */
export interface Folder {
  label: string;
  fileNames(): Promise<string[]>;
  pathOf(relative: string): string;
  read(path: string): Promise<string>;
}

// Node's modules are fetched on use and never imported, so that the library still bundles for a Worker.

export function folderOnDisk(folder: string): Folder {
  const { isAbsolute, join } = process.getBuiltinModule("node:path");
  return {
    label: folder,
    fileNames: () => process.getBuiltinModule("node:fs/promises").readdir(folder).catch(unreadable(folder)),
    pathOf: (relative) => (isAbsolute(relative) ? relative : join(folder, relative)),
    read: readText,
  };
}

export function folderInMemory(files: Readonly<Record<string, string>>): Folder {
  const texts = new Map(Object.entries(files));
  return {
    label: "the given files",
    fileNames: async () => [...texts.keys()],
    pathOf: (relative) => (texts.has(relative) ? relative : relative.replace(/^\.\//, "")),
    read: async (path) => texts.get(path) ?? unreadable(path)("it is not among the given files"),
  };
}

export async function readText(path: string): Promise<string> {
  const bytes = await process.getBuiltinModule("node:fs/promises").readFile(path).catch(unreadable(path));
  try {
    return new TextDecoder("utf-8", { fatal: true, ignoreBOM: false }).decode(bytes);
  } catch {
    throw fileFault(path, 1, "The file is not UTF-8 text. Save it as UTF-8.");
  }
}

function unreadable(path: string): (reason: unknown) => never {
  return (reason) => {
    throw new PreambleError("not_found", `Cannot read ${path} (${messageOf(reason)}). Check the path.`, {
      cause: reason,
    });
  };
}
