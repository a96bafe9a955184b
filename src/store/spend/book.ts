import { monthOf } from "../../core/lib/days.ts";
import type { Balance } from "../../core/spend/reserve.ts";
import { logError } from "../../log.ts";
import { insertRows } from "../ledger/insert.ts";
import { type LimitReached, raiseLimitAlarm } from "./limit-alarm.ts";

const LOST_PER_ALARM = 20;
const RETRY_MS = 60_000;

const SCHEMA = `
  CREATE TABLE IF NOT EXISTS months (
    month TEXT PRIMARY KEY, settled_nano INTEGER NOT NULL, unreserved_nano INTEGER NOT NULL
  ) WITHOUT ROWID;
  CREATE TABLE IF NOT EXISTS reservations (
    run_id TEXT PRIMARY KEY, month TEXT NOT NULL, nano INTEGER NOT NULL, expires_at INTEGER NOT NULL, lost_row TEXT NOT NULL
  ) WITHOUT ROWID`;

/** A key's limit, and its spend as the ledger had it a few seconds ago. */
export interface KeyLimit {
  limitNano: number;
  month: string;
  /** By runs that made a reservation. */
  settledNano: number;
  /** By runs that made none: before there was a limit, or under an earlier release. */
  unreservedNano: number;
}

/** A run's request to have `nano` reserved for it. */
export interface Claim {
  runId: string;
  startedAt: number;
  nano: number;
  lifetimeMs: number;
  /** What the ledger is to say if the run is never settled. */
  lostRow: string;
}

/**
 * One key's spend and reservations, in its Durable Object. Each decision is made with no `await` inside it, so
 * no two overlap. Every method is safe to repeat.
 */
export class SpendBook {
  readonly #storage: DurableObjectStorage;
  readonly #db: D1Database;
  #reported: { limitNano: number; at: number } | undefined;

  constructor(storage: DurableObjectStorage, db: D1Database) {
    this.#storage = storage;
    this.#db = db;
    storage.sql.exec(SCHEMA);
  }

  /** Returns nothing if the claim fits, and otherwise the balance that it does not fit. */
  async reserve(key: KeyLimit, claim: Claim): Promise<Balance | undefined> {
    const { sql } = this.#storage;
    const month = monthOf(claim.startedAt);
    const ledger = key.month === month ? key : { settledNano: 0, unreservedNano: 0 };
    // This object learns of settled runs before the ledger does, so it takes the ledger's figure for them only
    // when it first sees a month. Of unreserved runs it learns only from the ledger, whose figure only grows.
    sql.exec(
      `INSERT INTO months VALUES (?1, ?2, ?3)
       ON CONFLICT DO UPDATE SET unreserved_nano = ?3 WHERE unreserved_nano < ?3`,
      month,
      ledger.settledNano,
      ledger.unreservedNano,
    );
    const { spentNano, reservedNano } = sql
      .exec<{ spentNano: number; reservedNano: number }>(
        `SELECT settled_nano + unreserved_nano AS spentNano,
           (SELECT total(nano) FROM reservations WHERE month = ?1 AND run_id != ?2) AS reservedNano
         FROM months WHERE month = ?1`,
        month,
        claim.runId,
      )
      .one();
    const fits = spentNano + reservedNano + claim.nano <= key.limitNano;
    if (!fits) return { limitNano: key.limitNano, spentNano, reservedNano };

    const expiresAt = Date.now() + claim.lifetimeMs;
    const values = [claim.runId, month, claim.nano, expiresAt, claim.lostRow];
    sql.exec("INSERT OR REPLACE INTO reservations VALUES (?, ?, ?, ?, ?)", ...values);
    await this.#wakeBy(expiresAt);
    return undefined;
  }

  /** Replaces a run's reservation with what it cost. One that has expired is left to `expire`. */
  settle(runId: string, nano: number): void {
    this.#close(runId, nano, "expires_at > ?");
  }

  /** Raises the key's alarm. A caller that keeps trying costs D1 one query a minute. */
  async reportReached(reached: LimitReached): Promise<void> {
    const { limitNano } = reached;
    if (this.#reported?.limitNano === limitNano && Date.now() - this.#reported.at < RETRY_MS) return;
    await raiseLimitAlarm(this.#db, reached, Date.now());
    this.#reported = { limitNano, at: Date.now() };
  }

  /** Records each run whose reservation has expired as lost. Until D1 takes the row, the reservation stands. */
  async expire(): Promise<void> {
    const { sql } = this.#storage;
    const expired = sql
      .exec<{ run_id: string; lost_row: string }>(
        "SELECT run_id, lost_row FROM reservations WHERE expires_at <= ? ORDER BY random() LIMIT ?",
        Date.now(),
        LOST_PER_ALARM,
      )
      .toArray();
    // The random order keeps rows that D1 always refuses from filling every alarm.
    let notBefore = Date.now();
    for (const { run_id: runId, lost_row: row } of expired) {
      try {
        this.#close(runId, await this.#recordLost(runId, row), "expires_at <= ?");
      } catch (error) {
        logError("lost_run_not_recorded", error, { runId });
        notBefore = Date.now() + RETRY_MS;
      }
    }
    const { next } = sql
      .exec<{ next: number | null }>("SELECT min(expires_at) AS next FROM reservations")
      .one();
    if (next !== null) await this.#storage.setAlarm(Math.max(next, notBefore));
  }

  /** Returns what the ledger charges for the run. If only the settling was lost, that is its real cost. */
  async #recordLost(runId: string, row: string): Promise<number> {
    await insertRows(this.#db, [row]);
    const charged = await this.#db
      .prepare("SELECT coalesce(cost_nano, 0) + unreported_nano AS nano FROM runs WHERE id = ?")
      .bind(runId)
      .first<number>("nano");
    if (charged === null) throw new Error("The ledger did not keep the row.");
    return charged;
  }

  /** Turns a reservation into `nano` of spend. `when` compares its expiry with now, so only one caller closes it. */
  #close(runId: string, nano: number, when: "expires_at > ?" | "expires_at <= ?"): void {
    const { sql } = this.#storage;
    const [closed] = sql
      .exec<{ month: string }>(
        `DELETE FROM reservations WHERE run_id = ? AND ${when} RETURNING month`,
        runId,
        Date.now(),
      )
      .toArray();
    if (closed)
      sql.exec("UPDATE months SET settled_nano = settled_nano + ? WHERE month = ?", nano, closed.month);
  }

  async #wakeBy(time: number): Promise<void> {
    const set = await this.#storage.getAlarm();
    if (set === null || set > time) await this.#storage.setAlarm(time);
  }
}
