import type { SpendLimiter } from "./limiter.ts";

export type Limiters = DurableObjectNamespace<SpendLimiter>;

const TIMEOUT_MS = 5000;

/** Calls a key's object, and once more if that fails: a deploy restarts every object. */
export function askLimiter<T>(
  limiters: Limiters,
  keyId: string,
  ask: (limiter: DurableObjectStub<SpendLimiter>) => Promise<T>,
): Promise<T> {
  async function once(): Promise<T> {
    const timeout = Promise.withResolvers<never>();
    const timer = setTimeout(
      () => timeout.reject(new Error("The object did not answer in time.")),
      TIMEOUT_MS,
    );
    try {
      // A stub that has thrown may stay broken, so each try takes a new one.
      return await Promise.race([ask(limiters.getByName(keyId)), timeout.promise]);
    } finally {
      clearTimeout(timer);
    }
  }
  return once().catch((error) => (error?.overloaded ? Promise.reject(error) : once()));
}
