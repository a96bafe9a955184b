export const FORMATS = ["json", "dotprompt", "prompty", "semantic-kernel"] as const;
export type Format = (typeof FORMATS)[number];

/** A line that starts a turn in Prompty, such as `user:` or `# assistant[name="Bot"]:`. */
export const PROMPTY_ROLE =
  /^[ \t]*(?:#[ \t]*)?(system|developer|user|assistant|function|tool)(\[.*\])?[ \t]*:[ \t]*$/im;

const BY_NAME: [RegExp, Format][] = [
  [/\.json$/i, "json"],
  [/\.prompt$/i, "dotprompt"],
  [/\.prompty$/i, "prompty"],
  [/(^|[\\/])skprompt\.txt$/i, "semantic-kernel"],
];

/** The first pattern that matches decides, so the most telling come first. */
const BY_CONTENT: [RegExp, Format][] = [
  [/^\s*(\[\s*)?\{\s*"[^"\n]*"\s*:[\s\S]*[\]}]\s*$/, "json"],
  [/^(template_format|execution_settings|input_variables):/m, "semantic-kernel"],
  [/\{\{#?\s*role\s+["']/, "dotprompt"],
  [/\{\{\s*\$\w|\{\{\s*[\w.]+\s+\$\w|<message\s+role=/, "semantic-kernel"],
  [/\{\{~?[#>!]/, "dotprompt"],
  [PROMPTY_ROLE, "prompty"],
  [/\{%|^(inputs|sample):|^model:[ \t]*$/m, "prompty"],
  [/^---[ \t]*\n[\s\S]*?^(model|config|input|output):/m, "dotprompt"],
];

/** Text that matches no pattern has at most plain variables, which Prompty's reader takes as they are. */
export function formatOf(path: string, text: string): Format {
  const known = BY_NAME.find(([sign]) => sign.test(path)) ?? BY_CONTENT.find(([sign]) => sign.test(text));
  return known?.[1] ?? "prompty";
}
