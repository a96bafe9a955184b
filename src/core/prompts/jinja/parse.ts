import { parse, tokenize } from "@huggingface/jinja";
import { asVariableName, faultAt, type Source } from "../text.ts";
import { KEEP_AS_TEXT, show, type Tag } from "./scan.ts";
import type { Node } from "./tree.ts";
import { withTestsAsFilters } from "./value-tests.ts";

/** Bounds the depth of the tree, and so of every walk over it. */
const MAX_TOKENS = 2000;

/** Parses `jinja`, which is the tag or a part of it made to stand alone, and blames the tag for any fault. */
export function parseTag(source: Source, tag: Tag, jinja: string): Node {
  const tokens = attempt(() => tokenize(jinja, {})) ?? [];
  if (tokens.length > MAX_TOKENS) {
    throw faultAt(
      source,
      tag.offset,
      `${show(tag)} has over ${MAX_TOKENS} parts. Pass its data as a variable.`,
    );
  }
  const [node, ...others] = attempt(() => parse(withTestsAsFilters(tokens)).body) ?? [];
  if (!node || others.length > 0) throw faultAt(source, tag.offset, notJinja(tag));

  // Jinja would read this as a subtraction, and ask for two variables that nobody meant.
  const hyphenated = /\b[A-Za-z_]\w*(?:-[A-Za-z_]\w*)+/.exec(tag.code.replace(/"[^"]*"|'[^']*'/g, '""'))?.[0];
  if (hyphenated) {
    const cure = `Write ${asVariableName(hyphenated)}, or put spaces around a minus sign.`;
    throw faultAt(source, tag.offset, `${show(tag)} has a hyphen in a name. ${cure}`);
  }
  return node as Node;
}

/** The library's messages name its own token types, so the caller writes a better one. */
function attempt<T>(action: () => T): T | undefined {
  try {
    return action();
  } catch {
    return undefined;
  }
}

function notJinja(tag: Tag): string {
  return `${show(tag)} is not valid Jinja. ${cureFor(tag)} ${KEEP_AS_TEXT}`;
}

function cureFor({ kind, code }: Tag): string {
  if (kind === "statement") return "Correct it, as in {% if count > 1 %} or {% for item in items %}.";
  if (/^[\p{L}\p{N}\s$@_-]*$/u.test(code)) return `For a variable, write {{ ${asVariableName(code)} }}.`;
  if (/^[#/!>^]/.test(code)) return "In place of Handlebars, write {% if %}, {% for %} and {# comments #}.";
  return "Correct it, as in {{ user.name | upper }}.";
}
