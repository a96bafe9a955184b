import { PreambleError } from "../../core/errors.ts";
import type { PromptDefinition, PromptLimits } from "../../core/prompts/definition.ts";
import { compilePrompt, type Included, includedBy, type Prompt } from "../../core/prompts/prompt.ts";
import { assertStorable, type Tenant } from "../write.ts";
import { sourceOf, type VersionRow } from "./read.ts";
import { resolvePrompt } from "./resolve.ts";

interface Composition {
  name: string;
  version: number;
  definition: PromptDefinition;
  /** The version being edited. Includes that it already pins keep their text, even if their source is gone. */
  before?: VersionRow;
}

/** Pins a definition's includes, and checks all of it. Nothing is stored. */
export async function composePrompt(
  tenant: Tenant,
  { name, version, definition, before }: Composition,
  limits: PromptLimits,
): Promise<Prompt> {
  const earlier = before && sourceOf(before);
  const { includes, included } =
    earlier && JSON.stringify(definition.includes) === JSON.stringify(earlier.definition.includes)
      ? { includes: definition.includes, included: earlier.included }
      : await pinIncludes(tenant, definition.includes ?? []);
  const prompt = await compilePrompt(
    { name, version, definition: { ...definition, includes }, included },
    limits,
  );
  assertStorable("The prompt", JSON.stringify(prompt.definition), JSON.stringify(prompt.included));
  const { output } = prompt.definition;
  if (output?.type === "object") await (await import("../../core/output/compile.ts")).compileOutput(output);
  return prompt;
}

async function pinIncludes(
  tenant: Tenant,
  refs: string[],
): Promise<{ includes: string[]; included: Included[] }> {
  const prompts = await Promise.all(
    refs.map(async (ref, index) => {
      try {
        return await compilePrompt(sourceOf(await resolvePrompt(tenant, ref)));
      } catch (error) {
        if (!(error instanceof PreambleError)) throw error;
        throw new PreambleError(error.code, error.message, {
          param: `/includes/${index}`,
          details: error.details,
        });
      }
    }),
  );
  return { includes: prompts.map((prompt) => prompt.ref), included: prompts.flatMap(includedBy) };
}
