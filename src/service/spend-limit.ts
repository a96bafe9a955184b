import { PreambleError } from "../core/errors.ts";
import { NO_USAGE } from "../core/models/cost.ts";
import type { RunRecord } from "../core/result/run-record.ts";
import { type Balance, type Reservation, type SpendLimit, usd } from "../core/spend/reserve.ts";
import { logError } from "../log.ts";
import type { LedgerEntry } from "../store/ledger/entry.ts";
import { toRow } from "../store/ledger/row.ts";
import { askLimiter } from "../store/spend/ask-limiter.ts";
import type { KeyLimit } from "../store/spend/book.ts";
import type { ServiceContext } from "./context.ts";

/** What a ledger entry says besides its run's record. */
export type RunOwner = Omit<LedgerEntry, Exclude<keyof RunRecord, "promptRef" | "variables">>;

/** One run's dealings with its key's limit. */
export class RunLimit implements SpendLimit {
  readonly #service: ServiceContext;
  readonly #key: KeyLimit;
  readonly #owner: RunOwner;
  /** A reservation may have been made although its answer never came. */
  #mayHold = false;
  #heldNano = 0;
  #refusedAt: Balance | undefined;

  constructor(service: ServiceContext, key: KeyLimit, owner: RunOwner) {
    this.#service = service;
    this.#key = key;
    this.#owner = owner;
  }

  async reserve(reservation: Reservation): Promise<Balance | undefined> {
    const { runId, startedAt, nano, lifetimeMs } = reservation;
    const claim = { runId, startedAt, nano, lifetimeMs, lostRow: toRow(this.#asLost(reservation)) };
    try {
      this.#refusedAt = await this.#ask((limiter) => limiter.reserve(this.#key, claim));
    } catch (cause) {
      this.#mayHold = true;
      const message = "This key's spend limit could not be checked, so the model was not called. Try again.";
      throw new PreambleError("service_unavailable", message, { cause });
    }
    if (this.#refusedAt) return this.#refusedAt;
    this.#mayHold = true;
    this.#heldNano = nano;
    return undefined;
  }

  /** Settles the run in the background, and returns it as the ledger is to have it. */
  settle(run: RunRecord): RunRecord {
    // A reply can name a model that has no prices, although the request did not.
    const isUnknown = run.costNano === null && run.attempts.length > 0;
    const unreportedCostNano = isUnknown ? this.#heldNano : run.unreportedCostNano;
    const nano = (run.costNano ?? 0) + (unreportedCostNano ?? 0);
    this.release(run.id, run.errorCode, nano);
    return { ...run, unreportedCostNano };
  }

  /** Replaces the reservation, if there is one, with what was spent, and reports a refusal. Both in the background. */
  release(runId: string, errorCode: RunRecord["errorCode"] = null, nano = 0): void {
    if (this.#mayHold) this.#inBackground("settle_failed", runId, (limiter) => limiter.settle(runId, nano));
    if (errorCode === "spend_limit_reached" && this.#refusedAt) this.#report(runId, this.#refusedAt);
  }

  #report(runId: string, { limitNano, spentNano }: Balance): void {
    const { keyId, agentId, agentVersion } = this.#owner;
    const message = `The key "${this.#service.caller.key?.name}" has spent ${usd(spentNano)} of its monthly limit of ${usd(limitNano)}, and a call did not fit the rest.`;
    const reached = { keyId, limitNano, spentNano, agentId, agentVersion, message };
    this.#inBackground("limit_alarm_failed", runId, (limiter) => limiter.reportReached(reached));
  }

  #ask<T>(ask: Parameters<typeof askLimiter<T>>[2]): Promise<T> {
    return askLimiter(this.#service.env.SPEND_LIMITER, this.#owner.keyId, ask);
  }

  #inBackground(event: string, runId: string, ask: Parameters<typeof askLimiter<void>>[2]): void {
    this.#service.waitUntil(this.#ask(ask).catch((error) => logError(event, error, { runId })));
  }

  /** Nothing is known of a lost run but who made it and the most that it can have cost. */
  #asLost({ runId, startedAt, model, nano }: Reservation): LedgerEntry {
    return {
      ...this.#owner,
      id: runId,
      status: "lost",
      errorCode: null,
      stopReason: null,
      model,
      simulated: this.#service.deployment.provider.simulated,
      chat: false,
      prefixSignature: null,
      attempts: [],
      usage: NO_USAGE,
      usageComplete: false,
      costNano: 0,
      uncachedCostNano: 0,
      unreportedCostNano: nano,
      cache: null,
      trimmedTokens: 0,
      groundingRatio: null,
      outputFields: [],
      startedAt,
      firstTokenMs: null,
      durationMs: 0,
      keepText: false,
      text: { input: "", output: "" },
    };
  }
}
