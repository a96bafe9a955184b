import type { Preamble } from "../../client/index.ts";
import { describeBreak } from "../../core/prompts/breaks.ts";
import { columns } from "../../eval/format/terminal.ts";
import { oneLine } from "../../eval/format/values.ts";
import { type FilePrompt, PromptRegistry } from "../../library/registry/registry.ts";
import { connect } from "../deployment.ts";
import { pickFiles, placeOf } from "../folder.ts";
import type { SyncOptions } from "../options.ts";
import { EXIT, note, print, printJson } from "../output.ts";
import { changeToJson, type DetailChange, describeChange, detailChanges, fileGiving } from "./details.ts";
import { bodyOf, includesFirst, type PushStep, planPush } from "./push-plan.ts";
import { readStored, type Stored } from "./stored.ts";

export async function push(names: string[], options: SyncOptions): Promise<void> {
  const all = await new PromptRegistry(options.prompts).list();
  const files = includesFirst(pickFiles(all, names, options.prompts), all);
  const client = await connect(options.url);
  const stored = await readStored(client, new Set(files.map(({ name }) => name)));
  const steps = await planPush(client, files, stored);

  const conflicts = steps.filter(({ status }) => status === "conflict");
  const additions = steps.filter(({ status }) => status === "new");
  for (const { file, problem } of conflicts) note(`${placeOf(file)}: error: ${problem}`);
  if (conflicts.length > 0) process.exitCode = EXIT.gateFailed;
  const pushed = conflicts.length === 0 && !options.dryRun;
  // What a file leaves out stays as it is stored.
  const changes = detailChanges(all, stored).filter(
    ({ file, field, local }) => local !== undefined && (field !== "note" || files.includes(file)),
  );
  if (pushed) {
    await store(client, additions, stored, all);
    for (const change of changes) await storeDetail(client, change, stored);
  }

  if (options.json)
    return printJson({ pushed, versions: steps.map(toJson), details: changes.map(changeToJson) });
  if (conflicts.length > 0) return print("Nothing was pushed.");
  for (const step of steps) warnAbout(step);
  const [verb, when] = pushed ? ["pushed", "live now"] : ["would push", "would be live at once"];
  const rows = additions.map(({ file, live }) => [
    verb,
    file.ref,
    live ? `${when}: it has no production label` : "",
  ]);
  if (rows.length > 0) print(columns(rows));
  for (const change of changes) print(`${verb}  ${describeChange(change)}`);
  print(`${additions.length} new, ${steps.length - additions.length} unchanged.`);
}

async function store(
  client: Preamble,
  additions: PushStep[],
  stored: Map<string, Stored>,
  all: FilePrompt[],
): Promise<void> {
  const ids = new Map([...stored].map(([name, { prompt }]) => [name, prompt.id]));
  const files = additions.map(({ file }) => file);
  // For a prompt with callers, store the newest version first, so that an older one is never briefly live.
  const first = additions.filter(({ file, live }) => live && ids.has(file.name)).map(({ file }) => file);
  for (const file of includesFirst([...first, ...files], files)) {
    const id = ids.get(file.name);
    if (id) await addVersion(client, id, file);
    else ids.set(file.name, await create(client, file, all));
  }
}

async function addVersion(client: Preamble, id: string, file: FilePrompt): Promise<void> {
  const { breaks } = await client.prompts.versions.create(id, bodyOf(file));
  for (const each of breaks) note(`${placeOf(file)}: warning: ${oneLine(describeBreak(each))}`);
}

async function create(client: Preamble, file: FilePrompt, all: FilePrompt[]): Promise<string> {
  const versions = all.filter(({ name }) => name === file.name);
  const { description } = fileGiving("description", versions)?.details ?? {};
  const { tags } = fileGiving("tags", versions)?.details ?? {};
  return (await client.prompts.create({ ...bodyOf(file), name: file.name, description, tags })).id;
}

async function storeDetail(
  client: Preamble,
  { file, field }: DetailChange,
  stored: Map<string, Stored>,
): Promise<void> {
  const { prompt, versions } = stored.get(file.name) ?? {};
  const twin = versions?.get(file.version);
  if (!prompt) return;
  if (field !== "note") await client.prompts.update(prompt.id, { [field]: file.details[field] });
  // The stored definition, since the file's may differ in its line ends.
  else if (twin)
    await client.prompts.versions.create(prompt.id, {
      ...twin.definition,
      version: twin.version,
      note: file.details.note,
    });
}

function warnAbout({ file, status, findings = [] }: PushStep): void {
  for (const finding of findings) note(`${placeOf(file, finding)}: warning: ${finding.message}`);
  if (!file.file.hasRefinements || status !== "new") return;
  const problem = "A deployment gets the JSON Schema alone, without Zod's refinements. Write those as rules.";
  note(`${placeOf(file, { path: "/output/schema" })}: warning: ${problem}`);
}

function toJson({ file, status, live, problem, findings = [] }: PushStep): object {
  return { ref: file.ref, file: file.file.path, status, live, problem, warnings: findings };
}
