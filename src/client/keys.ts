import type { ListQuery } from "../contract/common.ts";
import type { Key, KeyCreate, KeysQuery, KeyUpdate, NewKey } from "../contract/keys.ts";
import { type Http, type Paged, path, type RequestOptions } from "./http.ts";

export function keys(http: Http) {
  return {
    create: (body: KeyCreate, options?: RequestOptions): Promise<NewKey> =>
      http.json("POST", "/v1/keys", { ...options, body }),
    list: (query?: ListQuery<typeof KeysQuery>, options?: RequestOptions): Paged<Key> =>
      http.list("/v1/keys", query, options),
    update: (id: string, body: KeyUpdate, options?: RequestOptions): Promise<Key> =>
      http.json("PATCH", path`/v1/keys/${id}`, { ...options, body }),
    revoke: (id: string, options?: RequestOptions): Promise<void> =>
      http.delete(path`/v1/keys/${id}`, options),
  };
}
