import { DatabaseSync } from "node:sqlite";
import { SpendBook } from "../../src/store/spend/book.ts";

function memoryStorage() {
  const sqlite = new DatabaseSync(":memory:");
  const storage = {
    sqlite,
    alarm: null,
    getAlarm: async () => storage.alarm,
    async setAlarm(time) {
      storage.alarm = time;
    },
    sql: {
      exec(query, ...values) {
        if (query.includes(";")) return sqlite.exec(query);
        const rows = sqlite.prepare(query).all(...values);
        return { toArray: () => rows, one: () => rows[0] };
      },
    },
  };
  return storage;
}

/**
 * The namespace of `SpendLimiter` objects, in this process. Replace `around(method, operation, args)` to delay a call,
 * fail it, or fail it after it has taken effect.
 */
export function memoryLimiters(DB) {
  const objects = new Map();
  const namespace = {
    objects,
    calls: 0,
    around: (_method, operation) => operation(),
    getByName(name) {
      if (!objects.has(name)) {
        const storage = memoryStorage();
        objects.set(name, { storage, book: new SpendBook(storage, DB) });
      }
      const call =
        (method) =>
        async (...args) => {
          namespace.calls++;
          return namespace.around(
            method,
            () => objects.get(name).book[method](...structuredClone(args)),
            args,
          );
        };
      return { reserve: call("reserve"), settle: call("settle"), reportReached: call("reportReached") };
    },
    /** Runs each alarm that is due, until none is. */
    async runAlarms() {
      for (const { storage, book } of objects.values()) {
        while (storage.alarm !== null && storage.alarm <= Date.now()) {
          storage.alarm = null;
          await book.expire();
        }
      }
    },
  };
  return namespace;
}
