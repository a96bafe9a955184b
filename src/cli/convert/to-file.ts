import { PreambleError } from "../../core/errors.ts";
import { compileOutput } from "../../core/output/compile.ts";
import { DEFAULT_PROMPT_LIMITS, PromptDefinition } from "../../core/prompts/definition.ts";
import { PromptDetails } from "../../core/prompts/details.ts";
import { formatPromptFile } from "../../core/prompts/file.ts";
import { compilePrompt } from "../../core/prompts/prompt.ts";
import { checkTools } from "../../core/prompts/tools.ts";
import { type Conversion, linesIn, type Turn } from "./conversion.ts";

/** The text of the prompt file, once it is known to load. Undefined if something stopped the conversion. */
export async function toPromptFile(conversion: Conversion): Promise<string | undefined> {
  const { name, version } = conversion;
  const { system, messages, template } = arrange(conversion);
  if (conversion.stopped) return undefined;
  const { description, tags, note, ...settings } = conversion.fields;
  const turns = messages.map(({ role, text }) => ({ role, text }));
  const parsed = PromptDefinition.safeParse({
    ...settings,
    syntax: "jinja",
    system: system?.text,
    messages: turns,
    template: template?.text,
  });
  for (const { path, message } of parsed.error?.issues ?? [])
    conversion.stop(conversion.line, `${path.join(".")}: ${message}`);
  if (!parsed.success) return undefined;

  function explain(error: unknown): [line: number, problem: string] {
    if (!(error instanceof PreambleError)) throw error;
    const [, field, index] = error.param?.split("/") ?? [];
    const turn =
      field === "system"
        ? system
        : field === "template"
          ? template
          : field === "messages"
            ? messages[Number(index)]
            : undefined;
    const blankLines = linesIn(/^\s*/.exec(turn?.text ?? "")?.[0] ?? "");
    const line = turn ? turn.line + blankLines + Number(error.details?.line ?? 1) - 1 : conversion.line;
    return [line, error.message.replace(/^\/\S*: Line \d+, column \d+: /, "")];
  }
  try {
    const source = { name, version, definition: parsed.data };
    const { definition } = await compilePrompt(source);
    await checkTools(definition.tools);
    if (definition.output?.type === "object") await compileOutput(definition.output);
    await compilePrompt(source, DEFAULT_PROMPT_LIMITS).catch((error) => {
      const [line, problem] = explain(error);
      conversion.warn(line, `A deployment with the default limits will refuse this. ${problem}`);
    });
    return formatPromptFile({ name, definition, details: PromptDetails.parse({ description, tags, note }) });
  } catch (error) {
    conversion.stop(...explain(error));
    return undefined;
  }
}

/** A prompt is system text, then turns, then the user's last message. */
function arrange(conversion: Conversion): { system?: Turn; messages: Turn[]; template?: Turn } {
  const turns = conversion.turns.filter(({ role, text }) => role === "history" || text.trim());
  const spoken = turns.filter(({ role }) => role === "user" || role === "assistant");
  const systems = turns.filter(({ role }) => role === "system");
  const start = spoken[0] ? turns.indexOf(spoken[0]) : turns.length;
  for (const turn of systems.slice(turns[0]?.role === "system" ? 1 : 0)) {
    if (turns.indexOf(turn) > start)
      conversion.stop(turn.line, "System text comes after a turn. Move it to the top, or into a user turn.");
    else if (turn !== systems[0])
      conversion.warn(turn.line, "This system text is joined to that above it, after a blank line.");
  }
  const [first, ...more] = systems;
  const system =
    first && more.length > 0
      ? { ...first, text: systems.map(({ text }) => text.trim()).join("\n\n") }
      : first;

  const last = turns.at(-1);
  const template = spoken.at(-1)?.role === "user" ? spoken.pop() : undefined;
  if (!last || (!system && !template && spoken.length === 0)) {
    if (!conversion.stopped) conversion.stop(conversion.line, "There is no text to convert.");
  } else if (last.role === "assistant" && conversion.turns.at(-1)?.role !== "user") {
    conversion.stop(
      last.line,
      "The prompt ends in an assistant turn, which current Claude models do not continue. Remove it or, if it is an example, add an empty user turn after it.",
    );
  } else if (!template) {
    conversion.warn(
      last.line,
      "The prompt has no last user message, so each call sends a question or documents.",
    );
  }
  return { system, messages: spoken, template };
}
