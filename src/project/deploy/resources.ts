import type { Unstable_Config } from "wrangler";
import { attempt, must, WRANGLER } from "../commands.ts";

export type Database = Unstable_Config["d1_databases"][number];

/** `wrangler deploy` would create it too, but only with the code already live on an empty schema. */
export function createDatabase({ database_id: id, database_name: name }: Database): void {
  if (id || !name) return;
  const listed: { name: string }[] = JSON.parse(
    must("list the databases", [WRANGLER, "d1", "list", "--json"]),
  );
  if (listed.some((database) => database.name === name)) return;
  must(`create the database ${name}`, [WRANGLER, "d1", "create", name]);
  console.log(`Created the database ${name}.`);
}

/** `wrangler deploy` creates only a queue that the Worker sends to, and so no dead-letter queue. */
export function createQueues({ producers = [], consumers = [] }: Unstable_Config["queues"]): void {
  const names = [
    ...producers.map(({ queue }) => queue),
    ...consumers.flatMap(({ queue, dead_letter_queue }) => [queue, dead_letter_queue]),
  ];
  for (const name of new Set(names)) {
    // If the look-up fails for another reason than a missing queue, so does creating it.
    if (!name || attempt([WRANGLER, "queues", "info", name]).ok) continue;
    must(`create the queue ${name}`, [WRANGLER, "queues", "create", name]);
    console.log(`Created the queue ${name}.`);
  }
}
