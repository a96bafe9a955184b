import { LRUCache } from "lru-cache";
import { invalidField, PreambleError } from "../errors.ts";
import type { JsonObject } from "../lib/json.ts";
import { copyJson } from "../lib/json-exact.ts";
import { toolKey } from "../request/signature.ts";
import type { Tool } from "./definition.ts";
import { providerSchema } from "./tool-schema.ts";

/** Refuses a schema that is not well formed. Every stored tool has passed this, in each release. */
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

/** For a new version. An export or a file may hold an older one that fails this, and must still open. */
export function assertSendable(tools: Tool[] = []): void {
  for (const [index, { inputSchema }] of tools.entries())
    providerSchema(inputSchema, `/tools/${index}/inputSchema`);
}

const MAX_CACHED_CHARACTERS = 2_000_000;
const converted = new LRUCache<string, string>({
  maxSize: MAX_CACHED_CHARACTERS,
  sizeCalculation: (sent, written) => sent.length + written.length,
});

/** The canonical JSON of the tool as the provider takes it. */
export function toolJson({ name, description, inputSchema }: Tool): string {
  const jsonWith = (schema: JsonObject): string =>
    toolKey({ name, description, input_schema: { ...schema, type: "object" } });
  const written = jsonWith(inputSchema);
  let sent = converted.get(written);
  try {
    sent ??= jsonWith(providerSchema(inputSchema, "inputSchema"));
  } catch (error) {
    if (!(error instanceof PreambleError)) throw error;
    throw invalidField(
      "/tools",
      `The tool "${name}" cannot be sent. ${error.message} Save the corrected tool in its agent or prompt; an open session then needs refresh.`,
    );
  }
  converted.set(written, sent);
  return sent;
}
