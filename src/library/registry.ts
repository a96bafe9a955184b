import { invalidField, PreambleError } from "../core/errors.ts";
import type { JsonObject } from "../core/json.ts";
import type { PromptDefinition } from "../core/prompts/definition.ts";
import { fileFault, type PromptFile, parsePromptFile } from "../core/prompts/file.ts";
import { isStemOf, parseFileName } from "../core/prompts/file-name.ts";
import { compilePrompt, includedBy, type Prompt } from "../core/prompts/prompt.ts";
import { parseReference, type Reference } from "../core/prompts/reference.ts";
import { type Folder, folderInMemory, folderOnDisk } from "./registry-folder.ts";
import { type LoadedSchema, loadSchemaFile } from "./registry-schema.ts";
import { type RenderedPrompt, renderToText } from "./registry-text.ts";

export { loadSchemaFile, type RenderedPrompt, renderToText };

export interface FilePrompt extends Prompt {
  file: {
    path: string;
    /** The file's line for a warning's `path` and `line`. */
    lineOf: PromptFile["lineOf"];
    /** The text of a Zod schema's module. Its refinements can change while the fingerprint stays. */
    schemaSource?: string;
  };
}

interface Entry {
  fileName: string;
  stem: string;
  version: number;
}

/** Prompts from files named `name@vN.md`. Each is read once, on first use; a new registry sees later edits. */
export class PromptRegistry {
  readonly #folder: Folder;
  readonly #loaded = new Map<string, FilePrompt>();
  #fileNames: string[] | undefined;

  /** Takes a folder's path, or files by name, which needs no file system. */
  constructor(files: string | Readonly<Record<string, string>>) {
    this.#folder = typeof files === "string" ? folderOnDisk(files) : folderInMemory(files);
  }

  /** By `name` for the newest version, `name@v2` or `name@v2+a1b2c3d4`. */
  get(reference: string): Promise<FilePrompt> {
    return this.#get(reference, []);
  }

  /** Every version of every prompt, by name and then version. */
  async list(): Promise<FilePrompt[]> {
    const { entries, misnamed } = await this.#index();
    // Passing over such a file would leave a prompt out of a push or a check unnoticed.
    for (const fileName of misnamed) parsePromptFile(fileName, "", this.#folder.pathOf(fileName));
    const prompts: FilePrompt[] = [];
    for (const entry of entries) prompts.push(await this.#load(entry, []));
    prompts.sort((a, b) => Number(a.name > b.name) - Number(a.name < b.name) || a.version - b.version);
    for (const [index, prompt] of prompts.entries()) {
      const next = prompts[index + 1];
      if (next?.name === prompt.name && next.version === prompt.version)
        throw twins(prompt.file.path, next.file.path);
    }
    return prompts;
  }

  async render(reference: string, variables: JsonObject = {}): Promise<RenderedPrompt> {
    return renderToText(await this.get(reference), variables);
  }

  async #index(): Promise<{ entries: Entry[]; misnamed: string[] }> {
    // Editors and macOS leave hidden copies beside a file.
    this.#fileNames ??= (await this.#folder.fileNames()).filter((name) => !name.startsWith(".")).sort();
    const entries: Entry[] = [];
    const misnamed: string[] = [];
    for (const fileName of this.#fileNames) {
      const parsed = parseFileName(fileName);
      if (parsed) entries.push({ fileName, ...parsed });
      else if (/@.*\.md(\.txt)?$/i.test(fileName)) misnamed.push(fileName);
    }
    return { entries, misnamed };
  }

  async #get(text: string, chain: string[]): Promise<FilePrompt> {
    const { entries } = await this.#index();
    const isName = entries.some((entry) => isStemOf(entry.stem, text));
    // A pinned include must not be captured by another prompt that is named like the pin.
    const parsed = parseReference(text);
    const reference: Reference =
      isName && !(chain.length > 0 && parsed.fingerprint) ? { name: text } : parsed;
    const versions = entries.filter((entry) => isStemOf(entry.stem, reference.name));
    const version = reference.version ?? Math.max(...versions.map((entry) => entry.version));
    const [entry, twin] = versions.filter((candidate) => candidate.version === version);
    if (!entry || reference.label !== undefined) throw this.#notFound(text, reference);
    if (twin) throw twins(this.#folder.pathOf(entry.fileName), this.#folder.pathOf(twin.fileName));

    const prompt = await this.#load(entry, chain);
    if (reference.fingerprint && reference.fingerprint !== prompt.fingerprint) {
      throw new PreambleError(
        "prompt_fingerprint_mismatch",
        `"${text}" names other text than ${prompt.file.path} holds, which is ${prompt.ref}. Restore the file, or use the new fingerprint.`,
      );
    }
    return prompt;
  }

  #notFound(text: string, { name, label }: Reference): PreambleError {
    const files = this.#fileNames?.filter((fileName) => /\.md/i.test(fileName)) ?? [];
    const near = files.filter((fileName) => fileName.toLowerCase().includes(name.toLowerCase()));
    const shown = (near.length > 0 ? near : files).slice(0, 10).join(", ") || "none";
    const cure = label
      ? `Labels live on a deployment, so write a version, as in ${name}@v1.`
      : "Files are named name@vN.md.";
    return new PreambleError(
      "not_found",
      `There is no prompt "${text}" in ${this.#folder.label}. ${cure} Found: ${shown}.`,
    );
  }

  /** `chain` holds the files whose includes led here. Only finished loads are shared, so a cycle cannot hang. */
  async #load({ fileName }: Entry, chain: string[]): Promise<FilePrompt> {
    const known = this.#loaded.get(fileName);
    if (known) return known;
    const trail = [...chain, fileName];
    if (chain.includes(fileName)) {
      throw invalidField(
        "/includes",
        `The includes form a cycle: ${trail.join(" -> ")}. Remove one of them.`,
      );
    }
    const path = this.#folder.pathOf(fileName);
    const file = parsePromptFile(fileName, await this.#folder.read(path), path);
    const included: Prompt[] = [];
    for (const [index, reference] of (file.definition.includes ?? []).entries()) {
      included.push(await this.#get(reference, trail).catch(blame(path, file, `/includes/${index}`)));
    }
    const prompt = await this.#compile(path, file, included).catch(blame(path, file, "/output/schema"));
    this.#loaded.set(fileName, prompt);
    return prompt;
  }

  async #compile(path: string, file: PromptFile, includes: Prompt[]): Promise<FilePrompt> {
    const { name, version, lineOf } = file;
    const { output, ...fields } = file.definition;
    const definition: PromptDefinition = { ...fields, includes: includes.map((prompt) => prompt.ref) };
    let loaded: LoadedSchema | undefined;
    if (output?.type === "object") {
      const { schema } = output;
      const { pathOf, read } = this.#folder;
      loaded = typeof schema === "string" ? await loadSchemaFile(pathOf(schema), read) : { schema };
      definition.output = { ...output, schema: loaded.schema };
    }
    const prompt = await compilePrompt({ name, version, definition, included: includes.flatMap(includedBy) });
    return { ...prompt, refine: loaded?.refine, file: { path, lineOf, schemaSource: loaded?.source } };
  }
}

/** Moves an error from a place in the definition to that place in the file. */
function blame(path: string, file: PromptFile, otherwise: string): (error: unknown) => never {
  return (error) => {
    if (!(error instanceof PreambleError)) throw error;
    const isOwn = error.details?.file === undefined;
    const pointer = (isOwn && error.param) || otherwise;
    const line = isOwn && typeof error.details?.line === "number" ? error.details.line : 1;
    const problem = isOwn ? error.message.replace(/^\/\S*: (Line \d+, column \d+: )?/, "") : error.message;
    throw fileFault(path, file.lineOf(pointer, line), problem, pointer);
  };
}

function twins(path: string, other: string): PreambleError {
  return fileFault(path, 1, `${other} is the same version of the same prompt. Remove or renumber one.`);
}
