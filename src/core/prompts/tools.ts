import { invalidField, PreambleError } from "../errors.ts";
import { copyJson } from "../lib/json-exact.ts";
import type { Tool } from "./definition.ts";

/** A broken schema would otherwise be saved, and be refused by the provider on every call. */
export async function checkTools(tools: Tool[] = []): Promise<void> {
  if (tools.length === 0) return;
  const { normalize } = await import("../output/schema/normalize.ts");
  const { SCHEMA_POINTER } = await import("../output/schema/references.ts");
  for (const [index, { inputSchema }] of tools.entries()) {
    try {
      normalize(copyJson(inputSchema));
    } catch (error) {
      if (!(error instanceof PreambleError) || !error.param) throw error;
      const pointer = error.param.replace(SCHEMA_POINTER, `/tools/${index}/inputSchema`);
      throw invalidField(pointer, error.message.replace(`${error.param}: `, ""));
    }
  }
}
