// A write can outlast the view that began it. Its outcome must still reach the user.
import { refresh } from "../hooks/use-refresh.ts";
import { Store } from "../store.ts";
import { describeFailedWrite, isUnanswered, NO_ANSWER } from "../ui/describe-error.ts";
import { itemPrefix, ownsStorage, storeItem } from "./key.ts";

export interface Write {
  title: string;
  /** Absent while it is under way. */
  failure?: string;
}

/** Those under way, and those that failed out of sight. */
export const writes = new Store<Write[]>([]);

/** Takes up the writes that a reload cut off, and stores each change for the next. Returns a function that stops that. */
export function keepWrites(accountId: string): () => void {
  const item = `${itemPrefix(accountId)}writes`;
  const kept: Write[] = JSON.parse(sessionStorage.getItem(item) ?? "[]");
  if (writes.value.length === 0)
    writes.set(kept.map(({ title, failure = NO_ANSWER }) => ({ title, failure })));
  return writes.subscribe(() => {
    // Documents may have taken all the room, which must not stop the write.
    if (ownsStorage()) storeItem(item, JSON.stringify(writes.value));
  });
}

/** A reload may fail the requests of these writes a moment before the page goes, too late for anyone to read the error. */
let openAtUnload: Write[] = [];
addEventListener("beforeunload", () => {
  openAtUnload = writes.value;
});

export function forgetFailure(title: string): void {
  writes.set(othersThan(title));
}

/** Says above the view that something failed after its own view was left. */
export function reportFailure(title: string, error: unknown): void {
  writes.set([...othersThan(title), { title, failure: describeFailedWrite(error) }]);
}

/** A second try replaces the notice of the first. */
function othersThan(title: string): Write[] {
  return writes.value.filter((other) => other.title !== title);
}

/** Runs a write. If it fails when `isInSight` is false, or a reload cuts it off, a notice above the view says so. */
export async function watchWrite(
  title: string,
  isInSight: () => boolean,
  send: () => Promise<unknown>,
): Promise<void> {
  const write = { title };
  writes.set([...othersThan(title), write]);
  try {
    await send();
  } catch (error) {
    const isCutOff = openAtUnload.includes(write) && isUnanswered(error);
    if (isCutOff || !isInSight()) reportFailure(title, error);
    throw error;
  } finally {
    writes.set(writes.value.filter((other) => other !== write));
    // A view that was opened meanwhile may have read too early.
    if (!isInSight()) refresh();
  }
}
