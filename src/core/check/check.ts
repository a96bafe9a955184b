import { PreambleError } from "../errors.ts";
import { CATALOG_DATE, DEFAULT_MODEL, findModel, type Model } from "../models/catalog.ts";
import { effortProblem } from "../models/effort.ts";
import { type CompiledOutput, compileOutput } from "../output/compile.ts";
import type { Example } from "../prompts/definition.ts";
import type { Prompt } from "../prompts/prompt.ts";
import type { Warning } from "../result/warning.ts";
import { Finding } from "./finding.ts";
import { checkPrefix } from "./prefix.ts";
import { checkRoleLines } from "./role-lines.ts";

export { Finding };

export interface CheckOptions {
  /** The model that will run the prompt. By default the prompt's own, else the catalog's default. */
  model?: Model | string;
  agentInstructions?: string;
  /** An ISO date. */
  today: string;
}

/** What can be known to cost money or to fail before a prompt has run. Errors come first. */
export async function checkPrompt(prompt: Prompt, options: CheckOptions): Promise<Finding[]> {
  const chosen = options.model ?? prompt.definition.model ?? DEFAULT_MODEL;
  const model = typeof chosen === "string" ? findModel(chosen) : chosen;
  const { output, findings: outputFindings } = await checkOutput(prompt);
  const findings = [
    ...checkPrefix(prompt, model, output, options.agentInstructions),
    ...checkModel(prompt, model, options.today),
    ...checkRoleLines(prompt),
    ...outputFindings,
  ];
  return findings.sort((a, b) => Number(b.severity === "error") - Number(a.severity === "error"));
}

function checkModel({ definition }: Prompt, model: Model, today: string): Finding[] {
  const { id, retiresOn, maxOutput } = model;
  const findings: Finding[] = [];
  const add = (severity: Finding["severity"], code: string, path: string, message: string): void => {
    findings.push({ severity, code, path, message });
  };
  if (!model.prices) {
    add(
      "warning",
      "model_unknown",
      "/model",
      `The catalog of ${CATALOG_DATE} has no prices for "${id}", so its costs will be unknown. Check the spelling, or add it to the catalog.`,
    );
  }
  if (retiresOn && retiresOn <= today) {
    add(
      "error",
      "model_retired",
      "/model",
      `${id} was retired on ${retiresOn}. Move to a current model, such as ${DEFAULT_MODEL}.`,
    );
  } else if (retiresOn) {
    add(
      "warning",
      "model_retiring",
      "/model",
      `${id} retires on ${retiresOn}. Move to a current model, such as ${DEFAULT_MODEL}.`,
    );
  }
  if (model.prices && (definition.maxTokens ?? 0) > maxOutput) {
    add(
      "error",
      "max_tokens_too_high",
      "/maxTokens",
      `${id} writes at most ${maxOutput} tokens. Lower maxTokens.`,
    );
  }
  const badEffort = effortProblem(definition.effort, model);
  if (badEffort) add("error", "effort_unsupported", "/effort", badEffort);
  if (definition.effort && !model.defaultEffort) {
    add(
      "warning",
      "effort_ignored",
      "/effort",
      `${id} has no effort setting, so none is sent. Remove it, or change the model.`,
    );
  }
  return findings;
}

async function checkOutput({
  definition,
  refine,
}: Prompt): Promise<{ output?: CompiledOutput; findings: Finding[] }> {
  if (definition.output?.type !== "object") return { findings: [] };
  try {
    const output = await compileOutput(definition.output, refine);
    const warnings = [...output.advice, ...checkExamples(definition.examples ?? [], output)];
    return { output, findings: warnings.map((warning) => ({ ...warning, severity: "warning" })) };
  } catch (error) {
    if (!(error instanceof PreambleError)) throw error;
    return {
      findings: [
        { severity: "error", code: "schema_invalid", message: error.message, path: error.param ?? "/output" },
      ],
    };
  }
}

/** An example that breaks the schema teaches the model to break it. */
function checkExamples(examples: Example[], output: CompiledOutput): Warning[] {
  return examples.flatMap((example, index) => {
    const [problem] = typeof example.output === "string" ? [] : output.validate(example.output);
    if (!problem) return [];
    const message = `Example ${index + 1} does not match the schema at ${problem.path}: ${problem.message} Correct the example.`;
    return { code: "example_invalid", message, path: `/examples/${index}/output` };
  });
}
