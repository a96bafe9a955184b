import { excerpt, faultAt, type Source } from "../text.ts";

/** `{{ code }}` or `{% code %}`. */
export interface Tag {
  kind: "print" | "statement";
  code: string;
  offset: number;
}

export const KEEP_AS_TEXT = "To keep it as text, put it between {% raw %} and {% endraw %}.";

const CLOSERS = { "{{": "}}", "{%": "%}", "{#": "#}" };

/**
 * Splits a source into plain text and tags, and settles comments, `raw` and whitespace control.
 * The Jinja library sees only single tags: it keeps no positions, and it rewrites some plain text.
 */
export function scan(source: Source): (string | Tag)[] {
  const { text } = source;
  const segments: (string | Tag)[] = [];
  const opening = /\{[{%#]/g;
  let from = 0;
  let trimNext = false;

  function takeText(to: number): void {
    const plain = trimNext ? text.slice(from, to).trimStart() : text.slice(from, to);
    segments.push(text[to + 2] === "-" ? plain.trimEnd() : plain);
  }
  function skipTo(end: number): void {
    trimNext = text[end - 3] === "-";
    from = opening.lastIndex = end;
  }

  for (let match = opening.exec(text); match; match = opening.exec(text)) {
    const offset = match.index;
    const opener = match[0] === "{{" || match[0] === "{%" ? match[0] : "{#";
    const close = opener === "{#" ? text.indexOf("#}", offset + 2) : findClose(text, offset, CLOSERS[opener]);
    if (close < 0) {
      const problem = `${excerpt(text.slice(offset))} has no closing ${CLOSERS[opener]}, or an open quote.`;
      throw faultAt(source, offset, `${problem} Close it. ${KEEP_AS_TEXT}`);
    }
    takeText(offset);
    skipTo(close + 2);
    if (opener === "{#") continue;

    const code = text
      .slice(offset + 2, close)
      .replace(/^[-+]|[-+]$/g, "")
      .trim();
    if (opener === "{{" || code !== "raw") {
      segments.push({ kind: opener === "{{" ? "print" : "statement", code, offset });
      continue;
    }
    const endRaw = /\{%[-+]?\s*endraw\s*[-+]?%\}/g;
    endRaw.lastIndex = from;
    const end = endRaw.exec(text);
    if (!end) throw faultAt(source, offset, "{% raw %} is never closed. Add {% endraw %}.");
    takeText(end.index);
    skipTo(endRaw.lastIndex);
  }
  takeText(text.length);
  return segments.filter((segment) => segment !== "");
}

/** A closer inside a string or an object literal does not end the tag. */
function findClose(text: string, offset: number, closer: string): number {
  const token = /"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|["'{}%]/gs;
  token.lastIndex = offset + 2;
  let depth = 0;
  for (let match = token.exec(text); match; match = token.exec(text)) {
    if (depth <= 0 && text.startsWith(closer, match.index)) return match.index;
    if (match[0] === '"' || match[0] === "'") break;
    if (match[0] === "{") depth++;
    if (match[0] === "}") depth--;
  }
  return -1;
}

/** The tag as its author would know it, for a message. */
export function show({ kind, code }: Tag): string {
  return kind === "print" ? `{{ ${excerpt(code)} }}` : `{% ${excerpt(code)} %}`;
}
