import type { ValueUse } from "../text.ts";
import { compileExpression, type Expression } from "./expression.ts";
import type { Locals, Names } from "./names.ts";
import { parseTag } from "./parse.ts";
import type { Run } from "./run.ts";
import { KEEP_AS_TEXT, type Tag } from "./scan.ts";
import type { Node } from "./tree.ts";
import { asList, isTruthy, print } from "./values.ts";

export type Statement = (run: Run) => void;

export interface Reader {
  names: Names;
  /** Shared by nested blocks, each of which reads on from where the last one stopped. */
  segments: Iterator<string | Tag, undefined>;
  depth: number;
  /** Inside a `set` block, whose text goes to a name and not to the output. */
  captured?: boolean;
}

const MAX_NESTING = 32;
/** `set name` or `set name | filters`, whose value is the text up to `endset`. */
const BLOCK_SET = /^set\s+([A-Za-z_]\w*)\s*(\|.*)?$/s;

export function compileStatement(reader: Reader, segment: string | Tag): Statement {
  if (typeof segment === "string") return (run) => run.write(segment);
  const statement = segment.kind === "print" ? compilePrint(reader, segment) : compileTag(reader, segment);
  return (run) => {
    run.tag = segment;
    statement(run);
  };
}

function keywordOf(tag: Tag): string {
  return tag.kind === "statement" ? (/^\w+/.exec(tag.code)?.[0] ?? "") : "";
}

function compileTag(reader: Reader, tag: Tag): Statement {
  const keyword = keywordOf(tag);
  if (keyword === "if") return compileIf(reader, tag);
  if (keyword === "for") return compileFor(reader, tag);
  if (keyword === "set") return (BLOCK_SET.test(tag.code) ? compileBlockSet : compileSet)(reader, tag);
  if (/^(elif|else|end(if|for|set|raw))$/.test(keyword)) {
    reader.names.refuse(
      tag,
      "does not fit the block that is open here. Remove it, or check the tags above it.",
    );
  }
  const cure =
    keyword === "include"
      ? 'Name the other prompt in "includes".'
      : "The tags are if, elif, else, for, set and raw.";
  return reader.names.refuse(tag, `is not supported. ${cure} ${KEEP_AS_TEXT}`);
}

function expressionIn({ names }: Reader, tag: Tag, code: string, need: ValueUse): Expression {
  return compileExpression({ names, tag }, parseTag(names.source, tag, `{{ ${code} }}`), need);
}

function compilePrint(reader: Reader, tag: Tag): Statement {
  const value = expressionIn(reader, tag, tag.code, "text");
  if (!reader.names.source.untrusted.has(tag.code)) return (run) => run.write(print(run, value(run)));
  if (reader.captured) {
    reader.names.refuse(
      tag,
      `is untrusted, and set would store it unwrapped. Write only {{ ${tag.code} }}, outside the set block.`,
    );
  }
  return (run) => run.write({ untrusted: tag.code, text: print(run, value(run)) });
}

/** Compiles up to the first of `enders`, the last of which closes the block. */
function compileBlock(reader: Reader, opener: Tag, enders: string[]): { body: Statement; ender: Tag } {
  const { names, segments } = reader;
  if (reader.depth === MAX_NESTING)
    names.refuse(opener, `is nested over ${MAX_NESTING} deep. Flatten the blocks.`);
  const inner = { ...reader, depth: reader.depth + 1 };
  const statements: Statement[] = [];
  const body: Statement = (run) => {
    run.spend(1 + statements.length);
    for (const statement of statements) statement(run);
  };
  for (let segment = segments.next().value; segment !== undefined; segment = segments.next().value) {
    if (typeof segment !== "string" && enders.includes(keywordOf(segment))) {
      const keyword = keywordOf(segment);
      if (keyword !== "elif" && keyword !== segment.code) {
        names.refuse(
          segment,
          `has extra words. Write {% ${keyword} %}${keyword === "else" ? " or {% elif ... %}" : ""}.`,
        );
      }
      return { body, ender: segment };
    }
    statements.push(compileStatement(inner, segment));
  }
  return names.refuse(opener, `is never closed. Add {% ${enders.at(-1)} %}.`);
}

function compileIf(reader: Reader, opener: Tag): Statement {
  const { names } = reader;
  const before = names.locals;
  const branches: { tag: Tag; test?: Expression; body: Statement }[] = [];
  const paths: Locals[] = [];
  for (let tag = opener; tag.code !== "endif"; ) {
    names.locals = new Map(before);
    const test =
      tag.code === "else"
        ? undefined
        : expressionIn(reader, tag, tag.code.slice(keywordOf(tag).length), "truth");
    const { body, ender } = compileBlock(reader, opener, test ? ["elif", "else", "endif"] : ["endif"]);
    branches.push({ tag, test, body });
    paths.push(names.locals);
    tag = ender;
  }
  names.merge(branches.at(-1)?.test ? [...paths, before] : paths);
  return (run) => {
    for (const { tag, test, body } of branches) {
      run.tag = tag;
      if (!test || isTruthy(run, test(run))) return body(run);
    }
  };
}

function compileFor(reader: Reader, tag: Tag): Statement {
  const { names } = reader;
  const node = parseTag(names.source, tag, `{% ${tag.code} %}{% endfor %}`);
  if (node.type !== "For") return names.refuse(tag, "is not a loop. Write {% for item in items %}.");
  const { lhs, test } =
    node.iterable.type === "SelectExpression" ? node.iterable : { lhs: node.iterable, test: undefined };
  const list = compileExpression({ names, tag }, lhs, "contents");

  const before = names.locals;
  names.locals = new Map(before);
  const assign = compileAssignee(names, tag, node.loopvar);
  const isWanted = test && compileExpression({ names, tag }, test, "truth");
  names.bind(tag, "loop");
  const { body, ender } = compileBlock(reader, tag, ["else", "endfor"]);
  names.locals = new Map(before);
  const otherwise = ender.code === "else" ? compileBlock(reader, tag, ["endfor"]).body : undefined;
  names.locals = before;

  return (run) => {
    const outer = run.frame;
    const enter = (item: unknown): void => {
      run.tag = tag;
      run.frame = { names: new Map(), outer };
      assign(run, item);
    };
    const items = asList(run, list(run)).filter((item) => {
      if (!isWanted) return true;
      enter(item);
      return isTruthy(run, isWanted(run));
    });
    for (const [index, item] of items.entries()) {
      enter(item);
      run.frame.names.set("loop", loopAt(items, index));
      body(run);
    }
    run.frame = { names: new Map(), outer };
    if (items.length === 0) otherwise?.(run);
    run.frame = outer;
  };
}

function loopAt(items: unknown[], index0: number): object {
  const { length } = items;
  return {
    index: index0 + 1,
    index0,
    revindex: length - index0,
    revindex0: length - index0 - 1,
    first: index0 === 0,
    last: index0 === length - 1,
    length,
    previtem: items[index0 - 1],
    nextitem: items[index0 + 1],
  };
}

function compileSet({ names }: Reader, tag: Tag): Statement {
  const node = tag.code.includes("=") ? parseTag(names.source, tag, `{% ${tag.code} %}`) : undefined;
  if (node?.type !== "Set" || !node.value)
    return names.refuse(tag, "has no value. Write {% set name = value %}.");
  const value = compileExpression({ names, tag }, node.value);
  const assign = compileAssignee(names, tag, node.assignee);
  return (run) => assign(run, value(run));
}

function compileBlockSet(reader: Reader, tag: Tag): Statement {
  const { names } = reader;
  const [, name = "", filters = ""] = BLOCK_SET.exec(tag.code) ?? [];
  const before = names.locals;
  names.locals = new Map(before);
  const { body } = compileBlock({ ...reader, captured: true }, tag, ["endset"]);
  names.locals = before;
  names.bind(tag, name);
  const filtered = expressionIn(reader, tag, `${name} ${filters}`, "value");
  return (run) => {
    const outer = run.frame;
    run.frame = { names: new Map(), outer };
    outer.names.set(name, run.capture(body));
    run.frame = outer;
    run.tag = tag;
    outer.names.set(name, filtered(run));
  };
}

/** The left side of `set` or `for`: one name, or several that a list is spread over. */
function compileAssignee(names: Names, tag: Tag, target: Node): (run: Run, value: unknown) => void {
  if (target.type === "Identifier") {
    names.bind(tag, target.value);
    return (run, value) => run.frame.names.set(target.value, value);
  }
  if (target.type !== "TupleLiteral")
    return names.refuse(tag, "assigns to something that is not a name. Use a plain name.");
  const parts = target.value.map((part) => compileAssignee(names, tag, part));
  return (run, value) => {
    if (!Array.isArray(value) || value.length !== parts.length) {
      return run.fail(
        `Expected a list of ${parts.length} values. For an object's pairs, loop over its .items().`,
      );
    }
    run.spend(parts.length);
    for (const [index, assign] of parts.entries()) assign(run, value[index]);
  };
}
