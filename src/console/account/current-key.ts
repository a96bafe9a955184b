import type { Key, Preamble } from "../../client/index.ts";

/** A key as it is now, which another view or tab may have changed. The API has no route for one key. */
export async function currentKey(client: Preamble, key: Key): Promise<Key> {
  for await (const each of client.keys.list({ accountId: key.accountId })) {
    if (each.id === key.id) return each;
  }
  return key;
}
