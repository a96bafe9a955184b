import { LRUCache } from "lru-cache";
import { parseJson } from "../../core/lib/json-exact.ts";
import type { Body, BodyRef } from "./bodies.ts";

const MAX_SESSION_BYTES = 4_000_000;

type Held = { values: ReadonlyMap<string, object>; bytes: number };

/**
 * The bodies that each session's next turn will need. A body never changes, and is used only when
 * the index lists it, so a copy here cannot be stale.
 */
export class BodyCache {
  readonly #sessions = new LRUCache<string, Held>({
    maxSize: 8_000_000,
    sizeCalculation: ({ bytes }) => bytes,
  });

  of(sessionId: string): ReadonlyMap<string, object> {
    return this.#sessions.get(sessionId)?.values ?? new Map();
  }

  /** A new body is parsed afresh: a trimmed text in the original would keep its whole source alive. */
  keep(sessionId: string, bodies: (Body | (BodyRef & { value: object }))[]): void {
    const bytes = bodies.reduce((sum, body) => sum + body.bytes, 0);
    if (bytes > MAX_SESSION_BYTES) return void this.#sessions.delete(sessionId);
    this.#sessions.set(sessionId, {
      values: new Map(bodies.map((body) => [body.id, "json" in body ? parseJson(body.json) : body.value])),
      bytes,
    });
  }
}
