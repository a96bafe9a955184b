import { PreambleError } from "../../core/errors.ts";
import { randomBase62 } from "../../core/lib/ids.ts";
import { logError } from "../../log.ts";
import type { Guard } from "../write.ts";
import { retrying } from "./retry.ts";
import { NOW } from "./sql.ts";

export const LEASE_MS = 60_000;
/** One renewal can fail, and the next still comes in time. */
export const RENEW_MS = 20_000;
/** Within the 30 seconds of `waitUntil`. */
const RELEASE_PAUSES = [0, 1000, 2000, 4000, 8000];

const HELD = "account_id = ?1 AND id = ?2 AND lease = ?3";

/** Keeps the invocation alive until the work is done. */
export type WaitUntil = (work: Promise<unknown>) => void;

export function leaseLost(): PreambleError {
  const message = "This turn lost the session to a later turn or a delete, and was not saved. Send it again.";
  return new PreambleError("session_version_mismatch", message);
}

/** One turn's hold on a session. A lapsed lease still counts until someone else takes it. */
export class Lease {
  readonly token = randomBase62();
  readonly session: [accountId: string, id: string];
  readonly #db: D1Database;
  readonly #waitUntil: WaitUntil;
  readonly #lost = new AbortController();
  #timer: ReturnType<typeof setInterval> | undefined;
  #over = false;

  constructor(db: D1Database, accountId: string, sessionId: string, waitUntil: WaitUntil) {
    this.#waitUntil = waitUntil;
    this.#db = db;
    this.session = [accountId, sessionId];
  }

  /** Renews the lease until it is over. The signal fires if it turns out to be lost. */
  keepAlive(): AbortSignal {
    this.#timer = setInterval(
      () => this.#renew().catch((error) => logError("lease_renewal_failed", error)),
      RENEW_MS,
    );
    return this.#lost.signal;
  }

  async #renew(): Promise<void> {
    const renewed = await this.#db
      .prepare(`UPDATE sessions SET lease_until = ${NOW} + ${LEASE_MS} WHERE ${HELD} RETURNING pk`)
      .bind(...this.session, this.token)
      .first();
    if (!renewed && !this.#over) this.#lost.abort();
  }

  /** An `UPDATE` that matches no row does not abort its batch. This does. */
  get guard(): Guard {
    return {
      holds: `EXISTS (SELECT 1 FROM sessions WHERE ${HELD})`,
      values: [...this.session, this.token],
      otherwise: leaseLost(),
    };
  }

  /** Stops renewing without a write to D1: the lease was never taken, or a commit has ended it. */
  forget(): void {
    this.#over = true;
    clearInterval(this.#timer);
  }

  /** Never rejects: a lease that cannot be released lapses. `discard` deletes the session if it has no turn. */
  async release({ discard = false } = {}): Promise<void> {
    if (this.#over) return;
    this.forget();
    const statements = [
      ...(discard ? [`DELETE FROM sessions WHERE ${HELD} AND messages_written = 0`] : []),
      `UPDATE sessions SET lease = NULL, lease_until = 0 WHERE ${HELD}`,
    ].map((sql) => this.#db.prepare(sql).bind(...this.session, this.token));
    const attempt = (): Promise<unknown> => this.#db.batch(statements);
    // The caller waits for one try. A late one is safe, since it is conditional on the token.
    await attempt().catch(() =>
      this.#waitUntil(
        retrying(RELEASE_PAUSES, attempt).catch((error) => logError("lease_release_failed", error)),
      ),
    );
  }
}
