import { DurableObject } from "cloudflare:workers";
import { type Admission, type ColdPrefix, MemoryGate } from "../core/fan-out/gate.ts";

/** One for each account. It stores nothing: what it knows matters only for seconds, while calls keep it in memory. */
export class PrefixGate extends DurableObject {
  readonly #gate = new MemoryGate();

  enter(prefixes: ColdPrefix[], now: number): Promise<Admission> {
    return this.#gate.enter(prefixes, now);
  }

  leave(admission: Admission, hasBegun: boolean, now: number): void {
    this.#gate.leave(admission, hasBegun, now);
  }
}
