import { markdownTable } from "markdown-table";
import type { Block } from "./outline.ts";
import { oneLine } from "./values.ts";

export function toMarkdown(blocks: Block[]): string {
  return `${blocks.map(layOut).join("\n\n")}\n`;
}

function layOut(block: Block): string {
  switch (block.kind) {
    case "title":
      return `## ${escaped(block.text)}`;
    case "heading":
      return `### ${escaped(block.text)}`;
    case "alert":
      return `> **${escaped(block.text)}**`;
    case "text":
      return escaped(block.text);
    case "facts":
      return block.facts.map(([name, value]) => `- **${name}:** ${escaped(value)}`).join("\n");
    case "table":
      return markdownTable([block.header, ...block.rows.map((row) => row.map(escaped))], {
        align: [...block.align],
      });
  }
}

/** An underscore inside a word is not markup, and field names are full of them. */
const MARKUP = /[\\`*[\]<>|~&$]|(?<![\p{L}\p{N}])_|_(?![\p{L}\p{N}])/gu;
/** GitHub links addresses, mentions and issue numbers even when they are escaped, but not inside code. */
const LINKED =
  /(?:https?:\/\/|www\.|(?<!\w)@|(?:#|\bGH-)(?=\d)|(?<![\w.+-])[\w.+-]+@[\w-]+\.)[\w./:?=%#@+-]+/i;

function escaped(text: string): string {
  return oneLine(text)
    .split(new RegExp(`(${LINKED.source})`, "i"))
    .map((part, index) => (index % 2 === 1 ? `\`${part}\`` : part.replace(MARKUP, "\\$&")))
    .join("");
}
