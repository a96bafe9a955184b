import { PreambleError } from "../../errors.ts";
import { type CompiledText, faultAt, headOf, type Source } from "../text.ts";
import { Names } from "./names.ts";
import { Run } from "./run.ts";
import { scan } from "./scan.ts";
import { compileStatement, type Statement } from "./statements.ts";

/**
 * The Jinja subset. The library parses each tag, and the tree is compiled here to functions over plain
 * JSON: the library's interpreter cannot bound what a filter builds, and lets undefined values through.
 */
export function compileJinja(source: Source): CompiledText {
  const names = new Names(source);
  const all = scan(source);
  const segments = all.values();
  const opening: Statement[] = [];
  const rest: Statement[] = [];
  for (const segment of segments) {
    const statement = compileStatement({ names, segments, depth: 0 }, segment);
    (names.hasVariables ? rest : opening).push(statement);
  }

  // What comes before the first variable is the same on every call, so it runs once, here.
  const start = runFixedStart(source, opening);
  const fixed = start.output().join("");
  if (rest.length === 0 && source.field === "template" && !fixed.trim()) {
    throw faultAt(source, 0, "The template renders to nothing. Write some text, or leave it out.");
  }
  const head = rest.length === 0 ? fixed : headOf(fixed);
  const lead = fixed.slice(head.length);
  const variables = names.variables();
  const first = all.findIndex(
    (segment) => typeof segment !== "string" && segment.offset === variables[0]?.offset,
  );
  const later = first < 0 ? [] : all.slice(first).filter((segment) => typeof segment === "string");
  return {
    variables,
    head,
    fixedRest: lead + later.join(""),
    renderRest(values) {
      const run = new Run(source, values, start.frame);
      run.write(lead);
      for (const statement of rest) statement(run);
      return run.output();
    },
  };
}

function runFixedStart(source: Source, statements: Statement[]): Run {
  const run = new Run(source, {});
  try {
    for (const statement of statements) statement(run);
    return run;
  } catch (error) {
    if (!(error instanceof PreambleError)) throw error;
    throw faultAt(source, run.tag.offset, `This fails on every call. ${error.message}`);
  }
}
