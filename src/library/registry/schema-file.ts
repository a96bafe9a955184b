import * as zod from "zod";
import { messageOf, PreambleError } from "../../core/errors.ts";
import { isObject, JsonObject } from "../../core/lib/json.ts";
import { parseJson } from "../../core/lib/json-exact.ts";
import type { Refine } from "../../core/output/compile.ts";
import { hasRefinements, zodOutput } from "../../core/output/zod.ts";
import { readText } from "./folder.ts";

export interface LoadedSchema {
  schema: JsonObject;
  /** Only for a Zod schema. */
  refine?: Refine;
  /** The module's text, only for a Zod schema. */
  source?: string;
  hasRefinements?: boolean;
}

const MODULE = /^(.+\.[cm]?[jt]s)(?:#([\w$]+))?$/i;

/**
 * Loads a JSON Schema from a `.json` file, or a Zod schema from a TypeScript or JavaScript module, which
 * it runs. It takes the default export, or else the only schema; `contract.ts#Contract` names one.
 */
export async function loadSchemaFile(path: string, read = readText): Promise<LoadedSchema> {
  const [, file, exportName] = MODULE.exec(path) ?? [];
  if (!file) return { schema: parseSchema(path, await read(path)) };
  if (read !== readText) throw fault(path, "A module can be loaded only from a folder. Give a JSON Schema.");

  const source = await read(file);
  const exported = await importModule(file);
  const schemas = new Map(
    Object.entries(exported).filter(
      (entry): entry is [string, zod.ZodType] => entry[1] instanceof zod.ZodType,
    ),
  );
  const [only] = new Set(schemas.values()).size === 1 ? schemas.values() : [];
  const schema = exportName ? schemas.get(exportName) : (schemas.get("default") ?? only);
  if (!schema) {
    const names = [...schemas.keys()];
    if (names.length === 0)
      throw fault(path, "It exports no Zod 4 schema. Add export default z.object({ ... }).");
    throw fault(path, `It exports ${names.join(", ")}. Choose one, as in ${file}#${names.at(-1)}.`);
  }
  const { output, refine } = zodOutput(schema);
  return { schema: output.schema, refine, source, hasRefinements: hasRefinements(schema) };
}

function parseSchema(path: string, text: string): JsonObject {
  try {
    return JsonObject.parse(parseJson(text.replace(/^\uFEFF/, "")));
  } catch (error) {
    const reason = error instanceof zod.ZodError ? error.issues[0]?.message : messageOf(error);
    throw fault(
      path,
      `It is not a JSON Schema (${reason}). A schema file is JSON, or a module that exports Zod.`,
    );
  }
}

async function importModule(file: string): Promise<JsonObject> {
  const { createJiti }: typeof import("jiti") = process
    .getBuiltinModule("node:module")
    .createRequire(import.meta.url)("jiti");
  // With our own Zod, a fingerprint does not depend on which version lies beside the file, or on any.
  const virtualModules = { zod, "zod/v4": zod };
  const jiti = createJiti(import.meta.url, {
    moduleCache: false,
    fsCache: false,
    interopDefault: false,
    virtualModules,
  });
  const path = process.getBuiltinModule("node:path").resolve(file);
  try {
    const exported = await jiti.import(path);
    return exported instanceof zod.ZodType || !isObject(exported) ? { default: exported } : exported;
  } catch (error) {
    throw fault(file, `It failed to load: ${messageOf(error)}`);
  }
}

function fault(path: string, problem: string): PreambleError {
  return new PreambleError("validation_failed", `${path}: ${problem}`, {
    param: "/output/schema",
    details: { file: path },
  });
}
