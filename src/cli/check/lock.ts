import { writeFile } from "node:fs/promises";
import { z } from "zod";
import type { Finding } from "../../core/check/finding.ts";
import { PreambleError } from "../../core/errors.ts";
import { type Catalog, DEFAULT_MODEL } from "../../core/models/catalog.ts";
import { badInput, fileError } from "../../eval/bad-input.ts";
import { readJson } from "../../eval/text-file.ts";
import type { FilePrompt } from "../../library/registry/registry.ts";
import { versionName } from "../folder.ts";
import { type Problem, problemIn } from "./problem.ts";
import { signaturesOf } from "./signature.ts";

const LOCK_FORMAT = 1;
const ACCEPT = "If that is meant, run preamble check --update.";

const Entry = z.object({
  fingerprint: z.string(),
  model: z.string(),
  prefixSignature: z.string().nullable(),
  prefixSignatureWithDocuments: z.string().nullable(),
});
type Entry = z.infer<typeof Entry>;

const LockFile = z.object({ format: z.literal(LOCK_FORMAT), prompts: z.record(z.string(), Entry) });

/** By `name@vN`. */
export type Lock = Map<string, Entry>;

/** The lock as the files are now. A version whose request cannot be built has no signatures, and a failure. */
export async function lockOf(
  files: FilePrompt[],
  catalog: Catalog,
): Promise<{ lock: Lock; failures: Map<FilePrompt, Finding> }> {
  const lock: Lock = new Map();
  const failures = new Map<FilePrompt, Finding>();
  for (const file of files) {
    const signatures = await signaturesOf(file, catalog).catch((error: unknown) => {
      if (!(error instanceof PreambleError)) throw error;
      failures.set(file, { severity: "error", code: error.code, message: error.message, path: error.param });
      return { prefixSignature: null, prefixSignatureWithDocuments: null };
    });
    const { fingerprint, definition } = file;
    lock.set(versionName(file), { fingerprint, model: definition.model ?? DEFAULT_MODEL, ...signatures });
  }
  return { lock, failures };
}

export async function readLock(path: string): Promise<Lock> {
  const parsed = LockFile.safeParse(await readJson(path));
  if (parsed.success) return new Map(Object.entries(parsed.data.prompts));
  throw badInput(
    `${path} is not a lock file of format ${LOCK_FORMAT}. Write it again with preamble check --update.`,
  );
}

/** It holds no time and no path, so the same files give the same bytes on any machine. */
export async function writeLock(path: string, lock: Lock): Promise<void> {
  const text = `${JSON.stringify({ format: LOCK_FORMAT, prompts: Object.fromEntries(lock) }, null, 2)}\n`;
  await writeFile(path, text).catch((error: unknown) => {
    throw fileError("write", path, error);
  });
}

export function driftOf(file: FilePrompt, locked: Lock, current: Lock): Problem[] {
  const name = versionName(file);
  const [before, after] = [locked.get(name), current.get(name)];
  if (!after) return [];
  const changes = Entry.keyof()
    .options.filter((field) => before?.[field] !== after[field])
    .map((field) => `${field} ${before?.[field] ?? "none"} -> ${after[field] ?? "none"}`);
  if (changes.length === 0) return [];
  const cache = before?.prefixSignature === after.prefixSignature ? "" : " Its cache will start cold.";
  const message = before
    ? `${name} differs from the lock file: ${changes.join(", ")}.${cache} ${ACCEPT}`
    : `${name} is not in the lock file. ${ACCEPT}`;
  return [problemIn(file, { severity: "error", code: "lock_drift", message })];
}

export function removals(path: string, locked: Lock, files: FilePrompt[]): Problem[] {
  const present = new Set(files.map(versionName));
  return [...locked.keys()]
    .filter((name) => !present.has(name))
    .map((name) => ({
      severity: "error",
      code: "lock_drift",
      message: `${name} is in the lock file, and has no file. ${ACCEPT}`,
      file: path,
      line: 1,
    }));
}
