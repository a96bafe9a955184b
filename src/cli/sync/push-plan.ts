import pMap from "p-map";
import type { Preamble } from "../../client/index.ts";
import type { VersionCreate } from "../../contract/prompts.ts";
import type { Finding } from "../../core/check/finding.ts";
import { PreambleError } from "../../core/errors.ts";
import { copiesOf } from "../../core/prompts/copies.ts";
import { fileFault } from "../../core/prompts/file.ts";
import { PRODUCTION } from "../../core/prompts/reference.ts";
import { badInput } from "../../eval/bad-input.ts";
import type { FilePrompt } from "../../library/registry/registry.ts";
import { CONCURRENCY } from "../deployment.ts";
import { reorderedWarning } from "../folder.ts";
import { explainMismatch, isSame } from "./mismatch.ts";
import type { Stored } from "./stored.ts";

export interface PushStep {
  file: FilePrompt;
  status: "new" | "unchanged" | "conflict";
  /** Callers of the bare name get this version as soon as it is stored. */
  live: boolean;
  problem?: string;
  findings?: Finding[];
  promptsLeft?: number;
}

export function bodyOf(file: FilePrompt): VersionCreate {
  return { ...file.definition, version: file.version, note: file.details.note, copies: copiesOf(file) };
}

/** The chosen files, each after those that it includes. */
export function includesFirst(chosen: FilePrompt[], all: FilePrompt[]): FilePrompt[] {
  const byRef = new Map(all.map((file) => [file.ref, file]));
  const ordered = new Set<FilePrompt>();
  const visit = (file: FilePrompt | undefined): void => {
    if (!file || ordered.has(file)) return;
    for (const ref of file.definition.includes ?? []) visit(byRef.get(ref));
    ordered.add(file);
  };
  for (const file of chosen) visit(file);
  return [...ordered];
}

/** What pushing would do. The deployment checks every new version, and stores nothing. */
export async function planPush(
  client: Preamble,
  files: FilePrompt[],
  stored: Map<string, Stored>,
): Promise<PushStep[]> {
  const newest = new Map([...stored].map(([name, { prompt }]) => [name, prompt.version]));
  for (const { name, version } of files) newest.set(name, Math.max(version, newest.get(name) ?? 0));

  async function plan(file: FilePrompt): Promise<PushStep> {
    const { prompt, versions } = stored.get(file.name) ?? {};
    const twin = versions?.get(file.version);
    const next = (newest.get(file.name) ?? 0) + 1;
    if (twin && isSame(twin, file)) return { file, status: "unchanged", live: false };
    const { earlier } = file.file;
    if (twin && earlier && isSame(twin, earlier)) {
      const findings = [reorderedWarning(file, "The deployment")];
      return { file: earlier, status: "unchanged", live: false, findings };
    }
    if (twin) return { file, status: "conflict", live: false, problem: explainMismatch(file, twin, next) };
    try {
      const body = { ...bodyOf(file), name: file.name, agentId: prompt?.agentId };
      const { warnings: findings, promptsLeft } = await client.prompts.check(body);
      const live = file.version === next - 1 && !prompt?.labels.some(({ name }) => name === PRODUCTION);
      return { file, status: "new", live, findings, promptsLeft };
    } catch (error) {
      if (!(error instanceof PreambleError) || ![400, 409, 413].includes(error.status)) throw error;
      if (error.status === 409) return { file, status: "conflict", live: false, problem: error.message };
      throw fileFault(file.file.path, file.file.lineOf(error.param), error.message, error.param);
    }
  }

  const steps = await pMap(files, plan, { concurrency: CONCURRENCY });
  const added = new Set(files.map(({ name }) => name).filter((name) => !stored.has(name))).size;
  const left = steps.find(({ status }) => status === "new")?.promptsLeft ?? added;
  if (added <= left) return steps;
  throw badInput(
    `The push adds ${added} prompts, and the account has room for ${left}. Delete some, or raise PREAMBLE_MAX_PROMPTS.`,
  );
}
