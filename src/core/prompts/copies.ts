import { z } from "zod";
import { parseReference } from "./reference.ts";

/** The system text of another prompt, and the `name@vN+fingerprint` that it came from. */
export const Included = z.strictObject({ ref: z.string().min(1).max(2000), system: z.string() });
export type Included = z.infer<typeof Included>;

/** Saved text of pinned includes, used when the included prompt was renamed, deleted or is on another deployment. */
export const Copies = z.record(
  z.string().refine(isPinned, "Expected an include as name@vN+fingerprint."),
  z.array(Included).min(1).max(1000),
);
export type Copies = z.infer<typeof Copies>;

/** One include: the version that it names, and the texts that it adds. */
export interface Pin {
  ref: string;
  texts: Included[];
}

export function isPinned(reference: string): boolean {
  return parseReference(reference).fingerprint !== undefined;
}

export function copyOf(copies: Copies | undefined, reference: string): Included[] | undefined {
  return copies && Object.hasOwn(copies, reference) ? copies[reference] : undefined;
}

/** Copies of the includes that `needsCopy` picks. Undefined when it picks none. */
export function copiesOf(
  { definition, included = [] }: { definition: { includes?: string[] }; included?: Included[] },
  needsCopy: (reference: string) => boolean = () => true,
): Copies | undefined {
  const copies: Copies = {};
  // `included` lists each include after its own includes, and a text that two of them share only once.
  let start = 0;
  for (const reference of definition.includes ?? []) {
    const at = included.findIndex(({ ref }) => ref === reference);
    if (needsCopy(reference)) copies[reference] = included.slice(Math.min(start, at), at + 1);
    start = Math.max(start, at + 1);
  }
  return Object.keys(copies).length > 0 ? copies : undefined;
}
