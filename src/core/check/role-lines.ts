import { sourcesOf } from "../prompts/definition.ts";
import type { Prompt } from "../prompts/prompt.ts";
import { excerpt, positionAt } from "../prompts/text.ts";
import type { Finding } from "./finding.ts";

const ROLE = "(?:system|user|human|assistant|developer)";
/** How Prompty, prompt files, ChatML and Semantic Kernel start a turn. */
const ROLE_LINE = new RegExp(
  `^[ \\t]{0,9}(?:(?:#[ \\t]?)?${ROLE}:[ \\t]*$|<!--[ \\t]*${ROLE}[ \\t]*-->|<\\|im_start\\|>${ROLE}|<message role=["']${ROLE}["']>)`,
  "im",
);

/** A role line inside a text starts no turn. Reports the first of each text. */
export function checkRoleLines({ definition }: Prompt): Finding[] {
  return sourcesOf(definition).flatMap(({ field, text }): Finding[] => {
    const found = ROLE_LINE.exec(text);
    if (!found) return [];
    const cure =
      'Put turns in "messages", which in a file are <!-- user --> and <!-- assistant --> sections, starting with the user. preamble convert does that for the files of other tools.';
    return [
      {
        severity: "warning",
        code: "role_line_in_text",
        message: `"${excerpt(found[0].trim())}" is sent as plain text, and starts no turn. ${cure}`,
        path: `/${field}`,
        line: positionAt(text, found.index).line,
      },
    ];
  });
}
