import { expect, test, vi } from "vitest";
import { PreambleError } from "../../src/core/errors.ts";
import { dice, SCALE, SEED } from "./dice.ts";

/**
 * A test that `use` either accepts each input that `make` gives, or refuses it with a message of our own.
 * Some must be accepted, or the inputs never got past the first check.
 */
export function fuzz(name, runs, make, use) {
  test(`${name}, with seed ${SEED}`, { timeout: 60_000 * Math.max(1, SCALE) }, async () => {
    const faults = new Map();
    let accepted = 0;
    for (let run = 0; run < runs * SCALE; run++) {
      const roll = dice(SEED * 10_000_000 + run);
      const input = make(roll);
      try {
        await use(input, roll);
        accepted++;
      } catch (error) {
        if (error instanceof PreambleError && error.code !== "internal") continue;
        const { message, stack } = error.cause ?? error;
        const shown = JSON.stringify(input);
        const place = /at .*\/(src|test)\/.*/.exec(stack)?.[0];
        if (!(faults.get(place)?.input.length < shown.length))
          faults.set(place, { run, place, message, input: shown });
      }
    }
    const shortened = [...faults.values()].map((fault) => ({
      ...fault,
      message: fault.message.slice(0, 400),
      input: fault.input.slice(0, 2000),
    }));
    expect(shortened).toEqual([]);
    expect(accepted).toBeGreaterThan((runs * SCALE) / 25);
  });
}

/** Counts an input as refused, where the refusal is a status or a remark and not an exception. */
export function refused() {
  return new PreambleError("validation_failed", "The input was refused.");
}

/** Runs `work`, and fails if that logs an error, as every server error does. */
export async function withoutLoggedErrors(work) {
  const logged = vi.spyOn(console, "error").mockImplementation(() => {});
  logged.mockClear();
  const result = await work();
  if (logged.mock.calls.length > 0) throw new Error(logged.mock.calls[0][0]);
  return result;
}

/** Refuses as the API's edge would. */
export function parsed(schema, value) {
  const result = schema.safeParse(value);
  if (result.success) return result.data;
  throw refused();
}
