import { PreambleError } from "../../core/errors.ts";
import { type Copies, copiesOf, copyOf, type Pin } from "../../core/prompts/copies.ts";
import type { PromptDefinition, PromptLimits } from "../../core/prompts/definition.ts";
import { compilePrompt, includedBy, type Prompt, type PromptSource } from "../../core/prompts/prompt.ts";
import { assertSendable } from "../../core/prompts/tools.ts";
import { assertStorable, type Tenant } from "../write.ts";
import { sourceOf, type VersionRow } from "./read.ts";
import { resolvePrompt } from "./resolve.ts";

interface NewVersion {
  name: string;
  /** The user whose names its includes may use, besides the account's. By default the caller's. */
  owner?: string;
  version: number;
  definition: PromptDefinition;
  copies?: Copies;
  /** The version being edited. Includes that it already pins keep their text, even if their source is gone. */
  before?: VersionRow;
}

/** Pins a definition's includes, and checks all of it. Nothing is stored. */
export async function composePrompt(
  tenant: Tenant,
  { name, owner, version, definition, copies, before }: NewVersion,
  limits: PromptLimits,
): Promise<Prompt> {
  assertSendable(definition.tools);
  const known = { ...(before && copiesOf(sourceOf(before))), ...copies };
  const pins = await Promise.all(
    (definition.includes ?? []).map((ref, at) => pin(tenant, owner, ref, at, known)),
  );
  const includes = pins.map(({ ref }) => ref);
  const included = pins.flatMap(({ texts }) => texts);
  return compileStorable({ name, version, definition: { ...definition, includes }, included }, limits);
}

/** Compiles a version, and runs every check that it must pass before it is stored. */
export async function compileStorable(source: PromptSource, limits: PromptLimits): Promise<Prompt> {
  const prompt = await compilePrompt(source, limits);
  assertStorable("The prompt", JSON.stringify(prompt.definition), JSON.stringify(prompt.included));
  const { output } = prompt.definition;
  if (output?.type === "object") await (await import("../../core/output/compile.ts")).compileOutput(output);
  return prompt;
}

async function pin(
  tenant: Tenant,
  owner: string | undefined,
  ref: string,
  index: number,
  copies: Copies,
): Promise<Pin> {
  try {
    const prompt = await compilePrompt(sourceOf(await resolvePrompt(tenant, ref, owner)));
    return { ref: prompt.ref, texts: includedBy(prompt) };
  } catch (error) {
    if (!(error instanceof PreambleError)) throw error;
    const texts = copyOf(copies, ref);
    if (texts) return { ref, texts };
    throw new PreambleError(error.code, error.message, {
      param: `/includes/${index}`,
      details: error.details,
    });
  }
}
