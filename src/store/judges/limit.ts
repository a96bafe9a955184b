import { monthOf } from "../../core/lib/days.ts";
import type { RunRecord } from "../../core/result/run-record.ts";
import type { Balance, Reservation, SpendLimit } from "../../core/spend/reserve.ts";
import type { JudgeRow } from "./sample.ts";

const OF_MONTH = "account_id = ?1 AND prompt_id = ?2 AND month = ?3";
const OPEN =
  "INSERT INTO judge_months (account_id, prompt_id, month) VALUES (?1, ?2, ?3) ON CONFLICT DO NOTHING";

/** One judgement's dealings with its judge's monthly limit. If it never settles, its worst case stays counted. */
export class JudgeLimit implements SpendLimit {
  readonly #db: D1Database;
  readonly #limitNano: number;
  readonly #month: string[];
  #heldNano = 0;

  constructor(db: D1Database, judge: JudgeRow, now: number) {
    this.#db = db;
    this.#limitNano = judge.limit_nano;
    this.#month = [judge.account_id, judge.prompt_id, monthOf(now)];
  }

  async reserve({ nano }: Reservation): Promise<Balance | undefined> {
    const [, before, reserved] = await this.#db.batch<{ spent_nano: number }>([
      this.#statement(OPEN),
      this.#statement(`SELECT spent_nano FROM judge_months WHERE ${OF_MONTH}`),
      this.#statement(
        `UPDATE judge_months SET spent_nano = spent_nano + ?4 WHERE ${OF_MONTH} AND spent_nano + ?4 <= ?5 RETURNING spent_nano`,
        nano - this.#heldNano,
        this.#limitNano,
      ),
    ]);
    if (!reserved?.results.length) {
      const spentNano = (before?.results[0]?.spent_nano ?? 0) - this.#heldNano;
      return { limitNano: this.#limitNano, spentNano, reservedNano: 0 };
    }
    this.#heldNano = nano;
    return undefined;
  }

  /** Puts what the judge's call cost in place of its worst case. There is no `call` if none could be made. */
  async settle(outcome: "scored" | "failed" | "over_limit", call: RunRecord | undefined): Promise<void> {
    const nano = call ? (call.costNano ?? this.#heldNano) + (call.unreportedCostNano ?? 0) : 0;
    await this.#db.batch([
      this.#statement(OPEN),
      this.#statement(
        `UPDATE judge_months SET spent_nano = spent_nano + ?4, ${outcome} = ${outcome} + 1 WHERE ${OF_MONTH}`,
        nano - this.#heldNano,
      ),
    ]);
  }

  #statement(sql: string, ...values: number[]): D1PreparedStatement {
    return this.#db.prepare(sql).bind(...this.#month, ...values);
  }
}
