const MAX_VALUE_BYTES = 25 * 2 ** 20;
const MAX_BULK_KEYS = 100;
const STALE_MS = 60_000;

/**
 * KV as production may behave, where the local one is always fresh. Each `location()` is a binding in
 * one data centre: it sees a write a minute late, remembers what it read (a miss too) for a minute, and
 * gets a 429 for a second write to a key within a second.
 */
export function lazyKv({ now = Date.now, staleMs = STALE_MS } = {}) {
  /** Every write and delete of a key, oldest first. */
  const writes = new Map();

  function write(key, value, metadata) {
    const earlier = writes.get(key) ?? [];
    if (now() - earlier.at(-1)?.at < 1000) throw new Error("KV PUT failed: 429 Too Many Requests");
    writes.set(key, [...earlier.slice(-3), { at: now(), value, metadata }]);
  }
  const spread = (key) => writes.get(key)?.findLast(({ at }) => at <= now() - staleMs);

  function location() {
    const remembered = new Map();
    function read(key) {
      if (!(remembered.get(key)?.until > now()))
        remembered.set(key, { until: now() + staleMs, value: spread(key)?.value ?? null });
      return remembered.get(key).value;
    }
    const kv = {
      /** Round trips so far. A bulk read is one. */
      calls: 0,
      async get(key, type) {
        kv.calls++;
        if (!Array.isArray(key)) return type === "json" ? JSON.parse(read(key)) : read(key);
        if (key.length === 0 || key.length > MAX_BULK_KEYS) throw new Error("KV GET_BULK failed: 400");
        return new Map(key.map((each) => [each, read(each)]));
      },
      async put(key, value, { metadata } = {}) {
        kv.calls++;
        if (Buffer.byteLength(value) > MAX_VALUE_BYTES) throw new Error("KV PUT failed: 413");
        write(key, value, metadata);
      },
      async delete(key) {
        kv.calls++;
        write(key, null);
      },
      async list({ prefix = "" } = {}) {
        kv.calls++;
        const names = [...writes.keys()].filter((key) => key.startsWith(prefix) && spread(key)?.value);
        return {
          keys: names.sort().map((name) => ({ name, metadata: spread(name).metadata })),
          list_complete: true,
        };
      },
    };
    return kv;
  }

  return {
    location,
    /** What is really stored, however stale each location is. */
    entries: () =>
      [...writes].map(([key, all]) => [key, all.at(-1).value]).filter(([, value]) => value !== null),
    /** Changes a value behind the Worker's back. Null loses it. */
    tamper: (key, value) => writes.set(key, [{ at: Number.NEGATIVE_INFINITY, value }]),
  };
}
