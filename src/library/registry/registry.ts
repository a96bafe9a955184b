import { invalidField, PreambleError } from "../../core/errors.ts";
import type { JsonObject } from "../../core/lib/json.ts";
import { asPlainJson, parseJson } from "../../core/lib/json-exact.ts";
import { copyOf, type Pin } from "../../core/prompts/copies.ts";
import type { PromptDefinition } from "../../core/prompts/definition.ts";
import type { PromptDetails } from "../../core/prompts/details.ts";
import { fileFault, type PromptFile, parsePromptFile } from "../../core/prompts/file.ts";
import { compilePrompt, includedBy, type Prompt } from "../../core/prompts/prompt.ts";
import { parseReference, type Reference } from "../../core/prompts/reference.ts";
import { checkTools } from "../../core/prompts/tools.ts";
import { type Index, indexOf } from "./file-index.ts";
import { type Folder, folderInMemory, folderOnDisk } from "./folder.ts";
import { type LoadedSchema, loadSchemaFile } from "./schema-file.ts";
import { type RenderedPrompt, renderToText } from "./text.ts";

export interface FilePrompt extends Prompt {
  details: PromptDetails;
  file: {
    path: string;
    /** The file's line for a warning's `path` and `line`. */
    lineOf: PromptFile["lineOf"];
    /** The text of a Zod schema's module. Its refinements can change while the fingerprint stays. */
    schemaSource?: string;
    /** Its Zod schema checks something that a deployment, which gets the JSON Schema, cannot. */
    hasRefinements?: boolean;
    /**
     * The version that Preamble 0.1 read from this file, if that is another: it put keys such as "2024" in ascending
     * order, and rounded large integers. References, lock files and deployments may hold its fingerprint.
     */
    earlier?: FilePrompt;
  };
}

type FilePin = Pin & { earlier?: Pin };

/** Prompts from files named `name@vN.md`. Each is read once, on first use; a new registry sees later edits. */
export class PromptRegistry {
  readonly #folder: Folder;
  readonly #loaded = new Map<string, FilePrompt>();
  #listed: Index | undefined;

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
    const { prompts, faults } = await this.scan();
    if (faults[0]) throw faults[0];
    return prompts;
  }

  /** Like `list`, but a file that does not load is reported, and does not hide the others. */
  async scan(): Promise<{ prompts: FilePrompt[]; faults: PreambleError[] }> {
    const prompts: FilePrompt[] = [];
    const faults: PreambleError[] = [];
    for (const fileName of (await this.#index()).candidates) {
      try {
        prompts.push(await this.#load(fileName, []));
      } catch (error) {
        if (!(error instanceof PreambleError)) throw error;
        faults.push(error);
      }
    }
    prompts.sort((a, b) => Number(a.name > b.name) - Number(a.name < b.name) || a.version - b.version);
    for (const [index, prompt] of prompts.entries()) {
      const next = prompts[index + 1];
      if (next?.name === prompt.name && next.version === prompt.version)
        faults.push(twins(prompt.file.path, next.file.path));
    }
    return { prompts, faults };
  }

  async render(reference: string, variables: JsonObject = {}): Promise<RenderedPrompt> {
    return renderToText(await this.get(reference), variables);
  }

  async #index(): Promise<Index> {
    this.#listed ??= indexOf(await this.#folder.fileNames());
    return this.#listed;
  }

  async #get(text: string, chain: string[]): Promise<FilePrompt> {
    const index = await this.#index();
    const isName = index.versionsOf(text).length > 0;
    // A fingerprint is always checked, even if another prompt is named like the whole reference.
    const parsed = parseReference(text);
    const reference: Reference = isName && !parsed.fingerprint ? { name: text } : parsed;
    const versions = index.versionsOf(reference.name);
    const version = reference.version ?? Math.max(...versions.map((entry) => entry.version));
    const [entry, twin] = versions.filter((candidate) => candidate.version === version);
    if (!entry || reference.label !== undefined) throw this.#notFound(text, reference);
    if (twin) throw twins(this.#folder.pathOf(entry.fileName), this.#folder.pathOf(twin.fileName));

    const prompt = await this.#load(entry.fileName, chain);
    const { earlier } = prompt.file;
    if (earlier && reference.fingerprint === earlier.fingerprint) return earlier;
    if (reference.fingerprint && reference.fingerprint !== prompt.fingerprint) {
      throw new PreambleError(
        "prompt_fingerprint_mismatch",
        `"${text}" names other text than ${prompt.file.path} holds, which is ${prompt.ref}. Restore the file, or use the new fingerprint.`,
      );
    }
    return prompt;
  }

  #notFound(text: string, { name, label }: Reference): PreambleError {
    const files = this.#listed?.fileNames.filter((fileName) => /\.md/i.test(fileName)) ?? [];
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
  async #load(fileName: string, chain: string[]): Promise<FilePrompt> {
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
    const included: FilePin[] = [];
    for (const [index, reference] of (file.definition.includes ?? []).entries()) {
      included.push(await this.#pin(reference, file, trail).catch(blame(path, file, `/includes/${index}`)));
    }
    const prompt = await this.#compile(path, file, included).catch(blame(path, file, "/output/schema"));
    this.#loaded.set(fileName, prompt);
    return prompt;
  }

  async #pin(reference: string, { copies }: PromptFile, chain: string[]): Promise<FilePin> {
    try {
      const prompt = await this.#get(reference, chain);
      return { ...pinOf(prompt), earlier: prompt.file.earlier && pinOf(prompt.file.earlier) };
    } catch (error) {
      const texts = copyOf(copies, reference);
      if (texts && error instanceof PreambleError) return { ref: reference, texts };
      throw error;
    }
  }

  async #compile(path: string, file: PromptFile, includes: FilePin[]): Promise<FilePrompt> {
    const { name, version, details, lineOf } = file;
    const { output, ...fields } = file.definition;
    const definition: PromptDefinition = { ...fields };
    let loaded: LoadedSchema | undefined;
    if (output?.type === "text") definition.output = output;
    if (output?.type === "object") {
      const { schema } = output;
      const { pathOf, read } = this.#folder;
      loaded = typeof schema === "string" ? await loadSchemaFile(pathOf(schema), read) : { schema };
      definition.output = { ...output, schema: loaded.schema };
    }
    await checkTools(definition.tools);
    const compile = async (read: PromptDefinition, pins: Pin[]): Promise<FilePrompt> => ({
      ...(await compilePrompt({
        name,
        version,
        definition: { ...read, includes: pins.map(({ ref }) => ref) },
        included: pins.flatMap(({ texts }) => texts),
      })),
      details,
      refine: loaded?.refine,
      file: { path, lineOf, schemaSource: loaded?.source, hasRefinements: loaded?.hasRefinements },
    });
    const prompt = await compile(definition, includes);
    const plain = JSON.stringify(asPlainJson(definition));
    if (plain !== JSON.stringify(definition) || includes.some((pin) => pin.earlier)) {
      const earlier = await compile(
        parseJson(plain),
        includes.map((pin) => pin.earlier ?? pin),
      );
      if (earlier.fingerprint !== prompt.fingerprint) prompt.file.earlier = earlier;
    }
    return prompt;
  }
}

function pinOf(prompt: Prompt): Pin {
  return { ref: prompt.ref, texts: includedBy(prompt) };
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
