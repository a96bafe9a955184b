import type { PromptDetails } from "../../core/prompts/details.ts";
import type { FilePrompt } from "../../library/registry/registry.ts";
import type { Stored } from "./stored.ts";

/** A description, tags or a note on which a file and a deployment differ. */
export interface DetailChange {
  file: FilePrompt;
  field: keyof PromptDetails;
  /** Undefined when the file does not say. */
  local: string | string[] | undefined;
  /** Empty when there is none. */
  stored: string | string[];
}

/** A prompt's description and its tags are each taken from the newest file that gives them. */
export function fileGiving(field: "description" | "tags", versions: FilePrompt[]): FilePrompt | undefined {
  return versions.findLast(({ details }) => details[field] !== undefined);
}

/** What a version's own file says: its note and, in the newest, the prompt's description and tags. */
export function detailsFor({ prompt, versions }: Stored, version: number): PromptDetails {
  const { description, tags } =
    version === prompt.version ? prompt : { description: undefined, tags: undefined };
  return { description, tags, note: versions.get(version)?.note };
}

/** `files` is the folder's, in order of version. */
export function detailChanges(files: FilePrompt[], stored: Map<string, Stored>): DetailChange[] {
  return [...Map.groupBy(files, ({ name }) => name)].flatMap(([name, own]) => {
    const { prompt, versions } = stored.get(name) ?? {};
    const newest = own.at(-1);
    if (!prompt || !versions || !newest) return [];
    const pairs = own.flatMap((file): DetailChange[] => {
      const twin = versions.get(file.version);
      return twin ? [{ file, field: "note", local: file.details.note, stored: twin.note ?? "" }] : [];
    });
    // A folder that lacks the newest version may also lack the newest description.
    if (newest.version >= prompt.version) {
      for (const field of ["description", "tags"] as const) {
        const file = fileGiving(field, own) ?? newest;
        pairs.push({
          file,
          field,
          local: file.details[field],
          stored: prompt[field] ?? (field === "tags" ? [] : ""),
        });
      }
    }
    return pairs.filter(({ local, stored }) =>
      local === undefined ? stored.length > 0 : JSON.stringify(local) !== JSON.stringify(stored),
    );
  });
}

export function describeChange({ file, field }: DetailChange): string {
  return `the ${field} of ${field === "note" ? `${file.name}@v${file.version}` : file.name}`;
}

export function changeToJson({ file, ...change }: DetailChange): object {
  return { ref: file.ref, file: file.file.path, ...change };
}
