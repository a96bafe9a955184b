import type { Schema } from "../schema/node.ts";

/** An author's expression, rewritten twice as CEL. */
export interface Translation {
  /** For the type checker: each field is replaced by a stand-in of its type. */
  typed: string;
  /** For evaluation: each operand is wrapped in a function that handles null and counts work. */
  guarded: string;
  /** For further arithmetic: `guarded` before rounding, so that `1 / 3 * 3` is 1. */
  unrounded?: string;
  /** Where the expression names a place in the value, the schemas of that place. */
  schemas?: Schema[];
}

export class RuleError extends Error {}

export function guard(name: string, { typed, guarded }: Translation): Translation {
  return { typed, guarded: name ? `${name}(${guarded})` : guarded };
}

export function compose(
  parts: Translation[],
  guardName: string,
  write: (sources: string[]) => string,
): Translation {
  return {
    typed: write(parts.map((part) => part.typed)),
    guarded: write(parts.map((part) => guard(guardName, part).guarded)),
  };
}
