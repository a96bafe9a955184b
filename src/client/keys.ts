import type { ListQuery } from "../contract/common.ts";
import type {
  Key,
  KeyCreate,
  KeyName,
  KeyNamesQuery,
  KeysQuery,
  KeyUpdate,
  NewKey,
} from "../contract/keys.ts";
import { type CreateOptions, type Http, keyHeader, type Paged, path, type RequestOptions } from "./http.ts";

export function keys(http: Http) {
  return {
    create: (body: KeyCreate, options?: CreateOptions): Promise<NewKey> =>
      http.json("POST", "/v1/keys", { ...options, body, headers: keyHeader(options?.idempotencyKey) }),
    /** Those of the caller's own account. Unlike the rest, it needs only the `read` scope. */
    names: (query?: ListQuery<typeof KeyNamesQuery>, options?: RequestOptions): Paged<KeyName> =>
      http.list("/v1/account/keys", query, options),
    list: (query?: ListQuery<typeof KeysQuery>, options?: RequestOptions): Paged<Key> =>
      http.list("/v1/keys", query, options),
    update: (id: string, body: KeyUpdate, options?: RequestOptions): Promise<Key> =>
      http.json("PATCH", path`/v1/keys/${id}`, { ...options, body }),
    revoke: (id: string, options?: RequestOptions): Promise<void> =>
      http.delete(path`/v1/keys/${id}`, options),
  };
}
