import { PreambleError } from "../../client/index.ts";

export function isGone(error: unknown): boolean {
  return error instanceof PreambleError && error.code === "not_found";
}

/** Undefined if the record does not exist. For a delete, that may be the work of a try whose reply was lost. */
export async function unlessGone<Result>(request: Promise<Result>): Promise<Result | undefined> {
  try {
    return await request;
  } catch (error) {
    if (isGone(error)) return undefined;
    throw error;
  }
}
