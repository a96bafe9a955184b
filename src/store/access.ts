import { PreambleError } from "../core/errors.ts";

/** The user that a request is confined to, if any. */
interface Viewer {
  userId: string | undefined;
}

interface Owned {
  user_id: string;
}

export function notFound(what: string): PreambleError {
  return new PreambleError("not_found", `${what} was not found.`);
}

/** A user reads and runs their own agents and prompts and the account's. Another user's do not exist for them. */
export function visible<Row extends Owned>(row: Row | null | undefined, viewer: Viewer, what: string): Row {
  if (row && (viewer.userId === undefined || row.user_id === viewer.userId || row.user_id === "")) return row;
  throw notFound(what);
}

export function assertMayChange(row: Owned, viewer: Viewer): void {
  if (viewer.userId === undefined || row.user_id === viewer.userId) return;
  throw new PreambleError("forbidden", "This record is the account's. Change it without X-BA-User-Id.");
}

/** The user that a new record belongs to, or a list is filtered by. A confined caller can name only itself. */
export function userFor(viewer: Viewer, named: string | undefined): string | undefined {
  if (viewer.userId === undefined || named === undefined || named === viewer.userId)
    return viewer.userId ?? named;
  throw new PreambleError(
    "forbidden",
    "userId differs from X-BA-User-Id. Leave it out, or make them the same.",
  );
}
