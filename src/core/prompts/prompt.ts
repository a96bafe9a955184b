import { invalidField } from "../errors.ts";
import type { Refine } from "../output/compile.ts";
import type { Included } from "./copies.ts";
import {
  normalizeDefinition,
  type PromptDefinition,
  type PromptLimits,
  type PromptMessage,
  sourcesOf,
} from "./definition.ts";
import { formatExamples } from "./examples.ts";
import { FINGERPRINT_LENGTH, hashDefinition } from "./fingerprint.ts";
import { formatReference } from "./reference.ts";
import { compileSimple } from "./simple.ts";
import { type CompiledText, faultAt, type Source } from "./text.ts";
import { checkTools } from "./tools.ts";
import {
  checkDefinition,
  checkEncodable,
  checkExamples,
  checkExpansion,
  checkLength,
  checkLengths,
} from "./validate.ts";

export type { Included };

export interface PromptSource {
  name: string;
  version: number;
  /** With its `includes` already pinned as `name@vN+fingerprint`. */
  definition: PromptDefinition;
  /** What `includedBy` gives for each of those, in order. */
  included?: Included[];
}

export type CompiledMessage = CompiledText & Pick<PromptMessage, "role">;

/** One version of a prompt, checked and ready to render. */
export interface Prompt extends Required<PromptSource> {
  /** 64 hex digits, which start with the fingerprint. Caches key on this. */
  hash: string;
  fingerprint: string;
  /** `name@vN+fingerprint` */
  ref: string;
  /** In order of first use, system text first. */
  variables: string[];
  requiredVariables: string[];
  compiled: {
    system?: CompiledText;
    messages?: CompiledMessage[];
    template?: CompiledText;
    examples: string;
  };
  /** The refinements of a Zod schema that a prompt file points to. A stored prompt has none. */
  refine?: Refine;
}

/** Normalises, checks and hashes a definition. Without `limits`, sizes and the tools' schemas are not checked. */
export async function compilePrompt(source: PromptSource, limits?: PromptLimits): Promise<Prompt> {
  const { name, version } = source;
  checkEncodable({ name, ...source.definition, included: source.included }, []);
  checkExamples(source.definition);
  const definition = normalizeDefinition(source.definition);
  // Two includes may share a third. Its text is sent once.
  const included = [...new Map(source.included?.map((entry) => [entry.ref, entry])).values()];
  const includedText = included.map((entry) => entry.system);
  const examples = formatExamples(definition);
  checkDefinition(name, definition);
  if (limits) {
    checkLengths(name, definition, limits);
    checkLength("includes", includedText.join("").length, limits.systemLength, "Include less text.");
    checkLength("examples", examples.length, limits.systemLength, "Use fewer or shorter examples.");
    await checkTools(source.definition.tools);
  }

  const compile =
    definition.syntax === "jinja" ? (await import("./jinja/compile.ts")).compileJinja : compileSimple;
  let inTurns = 0;
  const texts = sourcesOf(definition).map((source) => {
    const compiled = compile(source);
    const length = compiled.head.length + compiled.fixedRest.length;
    // The turns share one limit.
    const isTurn = source.field.startsWith("messages/");
    if (isTurn) inTurns += length;
    if (limits) checkExpansion(source, isTurn ? inTurns : length, limits);
    return { source, compiled };
  });
  const compiled = new Map(texts.map((text) => [text.source.field, text.compiled]));
  const messages = definition.messages?.flatMap(({ role }, index) => {
    const text = compiled.get(`messages/${index}/text`);
    return text ? { ...text, role } : [];
  });
  const variables = checkVariables(texts, definition, limits?.variables);
  const hash = await hashDefinition(definition, includedText);
  const fingerprint = hash.slice(0, FINGERPRINT_LENGTH);
  return {
    name,
    version,
    hash,
    fingerprint,
    ref: formatReference({ name, version, fingerprint }),
    definition,
    included,
    variables: [...variables.keys()],
    requiredVariables: [...variables.keys()].filter((variable) => variables.get(variable)),
    compiled: { system: compiled.get("system"), messages, template: compiled.get("template"), examples },
  };
}

/** Returns each variable of the prompt, and whether a call must give it. */
function checkVariables(
  texts: { source: Source; compiled: CompiledText }[],
  definition: PromptDefinition,
  limit = Number.POSITIVE_INFINITY,
): Map<string, boolean> {
  const variables = new Map<string, boolean>();
  for (const { source, compiled } of texts) {
    for (const { name, offset, required } of compiled.variables) {
      variables.set(name, required || variables.get(name) === true);
      if (variables.size > limit) {
        const problem = `"${name}" is variable ${variables.size}, and the limit is ${limit}.`;
        throw faultAt(source, offset, `${problem} Merge some, or pass one object with syntax "jinja".`);
      }
      if (source.field !== "template" && source.untrusted.has(name)) {
        throw faultAt(
          source,
          offset,
          `"${name}" is untrusted, so it cannot be in ${source.field === "system" ? "system text" : "an earlier turn"}. Move it to the template.`,
        );
      }
    }
  }
  for (const list of ["untrusted", "constant"] as const) {
    // A misspelt name in `untrusted` would leave the real variable unwrapped.
    const stray = definition[list]?.find((name) => !variables.has(name));
    if (stray !== undefined) {
      const known = [...variables.keys()].join(", ") || "none";
      throw invalidField(
        `/${list}`,
        `The prompt has no variable "${stray}" (it has ${known}). Correct or remove it.`,
      );
    }
  }
  return variables;
}

/** The turns before the first that has a variable. They are part of the prefix. */
export function fixedMessages({ compiled: { messages = [] } }: Prompt): CompiledMessage[] {
  const end = messages.findIndex(({ variables }) => variables.length > 0);
  return end < 0 ? messages : messages.slice(0, end);
}

/** What including this prompt adds to another: its own includes, then its system text. */
export function includedBy(prompt: Prompt): Included[] {
  const { system } = prompt.compiled;
  const ref = formatReference({ name: prompt.name, version: prompt.version });
  if (!system) throw invalidField("/includes", `"${ref}" has no system text, and only that can be included.`);
  if (prompt.definition.messages)
    throw invalidField(
      "/includes",
      `"${ref}" has turns, and only system text can be included. Move that text to a prompt of its own.`,
    );
  const [variable] = system.variables;
  if (variable) {
    throw invalidField(
      "/includes",
      `The system text of "${ref}" has the variable "${variable.name}". Move its fixed part to a prompt of its own, and include that.`,
    );
  }
  return [...prompt.included, { ref: prompt.ref, system: system.head }];
}
