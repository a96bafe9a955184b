import { APIConnectionError, APIConnectionTimeoutError, APIError } from "@anthropic-ai/sdk/core/error";
import { isSpendLimit, retryAfterMs } from "./faults.ts";

export interface Retries {
  maxRetries: number;
  /** A provider that asks for a longer wait is not retried. The caller gets its `Retry-After` instead. */
  maxWaitMs: number;
}

export const DEFAULT_RETRIES: Retries = { maxRetries: 2, maxWaitMs: 8000 };

const FIRST_WAIT_MS = 500;

export async function withRetries<T>(
  send: () => Promise<T>,
  limits: Retries,
  signal?: AbortSignal,
): Promise<T> {
  for (let retry = 0; ; retry++) {
    try {
      return await send();
    } catch (error) {
      if (retry >= limits.maxRetries || !isWorthRetrying(error)) throw error;
      const wait = retryAfterMs(error) ?? backoffMs(retry, limits);
      if (wait > limits.maxWaitMs) throw error;
      await pause(wait, signal);
    }
  }
}

export function backoffMs(retries: number, { maxWaitMs }: Retries): number {
  return Math.min(FIRST_WAIT_MS * 2 ** retries * (1 - Math.random() / 4), maxWaitMs);
}

function isWorthRetrying(error: unknown): error is APIError {
  // A request that timed out may be running, and a second one would be billed too.
  if (!(error instanceof APIError) || error instanceof APIConnectionTimeoutError) return false;
  if (error instanceof APIConnectionError) return true;
  if (isSpendLimit(error)) return false;
  const told = error.headers?.get("x-should-retry");
  return told ? told === "true" : [408, 409, 429].includes(error.status) || error.status >= 500;
}

/** Ends early on an abort, which the next attempt then reports. */
export function pause(ms: number, signal: AbortSignal | undefined): Promise<void> {
  return new Promise((resolve) => {
    const wake = (): void => {
      clearTimeout(timer);
      signal?.removeEventListener("abort", wake);
      resolve();
    };
    const timer = setTimeout(wake, signal?.aborted ? 0 : ms);
    signal?.addEventListener("abort", wake);
  });
}
