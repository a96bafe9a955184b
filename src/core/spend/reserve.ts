import { PreambleError } from "../errors.ts";
import { toUsd } from "../models/cost.ts";
import { maxTokensWithin, type Sizing, worstCaseNano } from "./worst-case.ts";

/** The provider calls its own count an estimate, which may differ slightly from the bill. */
const COUNT_MARGIN = 1.05;
/** Far slower than any model, so that a call which is still running is not taken for lost. */
const MS_A_TOKEN = 100;
const MIN_LIFETIME_MS = 15 * 60_000;

/** All that one run has spent and may yet spend. A run's later reservation replaces its earlier one. */
export interface Reservation {
  runId: string;
  /** The run's spend belongs to the month in which it started. */
  startedAt: number;
  model: string;
  nano: number;
  /** If the run has not ended by then it is lost, and `nano` counts in full. */
  lifetimeMs: number;
}

/** A key's month, without the run that is asking. */
export interface Balance {
  limitNano: number;
  spentNano: number;
  reservedNano: number;
}

export interface SpendLimit {
  /** Returns nothing if the reservation is made, and otherwise the balance that it does not fit. */
  reserve(reservation: Reservation): Promise<Balance | undefined>;
}

/** The run that an attempt belongs to. */
export interface Spender extends Pick<Reservation, "runId" | "startedAt"> {
  /** By its earlier attempts. */
  spentNano: number;
  countTokens(): Promise<number>;
}

/** Reserves an attempt's worst case and returns what that rests on, or throws the reason why it may not be sent. */
export async function reserveAttempt(
  limit: SpendLimit,
  spender: Spender,
  request: Sizing,
  lifetimeMs = MIN_LIFETIME_MS + Math.min(request.maxTokens, request.model.maxOutput) * MS_A_TOKEN,
): Promise<Sizing> {
  const { runId, startedAt, spentNano } = spender;
  const reserve = (sizing: Sizing): Promise<Balance | undefined> => {
    const nano = spentNano + worstCaseNano(sizing);
    return limit.reserve({ runId, startedAt, model: request.model.id, nano, lifetimeMs });
  };

  let sizing = request;
  let balance = await reserve(sizing);
  // A ceiling from the bytes costs no wait, and is several times too high. The provider's count is close.
  if (balance && countCanHelp(sizing, balance, spentNano)) {
    const counted = await spender.countTokens().catch(() => Infinity);
    if (counted * COUNT_MARGIN < sizing.factors.inputTokens) {
      sizing = { ...sizing, countedTokens: Math.ceil(counted * COUNT_MARGIN) };
      balance = await reserve(sizing);
    }
  }
  if (balance)
    throw refusal(
      "call",
      worstCaseNano(sizing),
      { ...balance, spentNano: balance.spentNano + spentNano },
      sizing,
    );
  return sizing;
}

/** Whether a smaller input could admit the call, or change what its refusal says. */
function countCanHelp(sizing: Sizing, balance: Balance, ownNano: number): boolean {
  if (!sizing.factors.countable) return false;
  const left = balance.limitNano - balance.spentNano - ownNano;
  const noInput = { ...sizing, countedTokens: 0 };
  return worstCaseNano(sizing) > left
    ? worstCaseNano({ ...noInput, maxTokens: 1 }) <= left
    : worstCaseNano(noInput) <= left - balance.reservedNano;
}

/** With the `sizing` of a single request, it says how much output would fit. */
export function refusal(
  what: "call" | "batch",
  worstNano: number,
  { limitNano, spentNano, reservedNano }: Balance,
  sizing?: Sizing,
): PreambleError {
  const left = Math.max(0, limitNano - spentNano);
  const figures = {
    monthlyLimitUsd: toUsd(limitNano),
    spentThisMonthUsd: toUsd(spentNano),
    reservedUsd: toUsd(reservedNano),
    worstCaseUsd: toUsd(worstNano),
  };
  const facts = `This ${what} could cost ${usd(worstNano)}, and the key has ${usd(left)} left of its monthly limit of ${usd(limitNano)}.`;
  if (spentNano + worstNano <= limitNano) {
    const message = `${facts} Calls in flight have reserved ${usd(reservedNano)} of that. Try again when they end.`;
    return new PreambleError("spend_limit_busy", message, { details: { ...figures, retryAfterSeconds: 1 } });
  }
  const maxTokens = sizing ? maxTokensWithin(left, sizing) : null;
  const cure = maxTokens
    ? `Ask for at most ${maxTokens} output tokens, raise the limit,`
    : "Raise the limit,";
  return new PreambleError("spend_limit_reached", `${facts} ${cure} or wait for the next UTC month.`, {
    details: { ...figures, maxTokens },
  });
}

export function usd(nano: number): string {
  return `${Number(toUsd(nano).toFixed(6))} USD`;
}
