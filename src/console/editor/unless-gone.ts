import { PreambleError } from "../../client/index.ts";

/** Undefined if the record does not exist. For a delete, that may be the work of a try whose reply was lost. */
export async function unlessGone<Result>(request: Promise<Result>): Promise<Result | undefined> {
  try {
    return await request;
  } catch (error) {
    if (error instanceof PreambleError && error.code === "not_found") return undefined;
    throw error;
  }
}
