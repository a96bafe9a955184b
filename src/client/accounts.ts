import type {
  Account,
  AccountCreate,
  AccountsQuery,
  AccountUpdate,
  OwnAccount,
  UpdatedAccount,
} from "../contract/accounts.ts";
import type { ListQuery } from "../contract/common.ts";
import { type CreateOptions, type Http, keyHeader, type Paged, type RequestOptions } from "./http.ts";

export function accounts(http: Http) {
  return {
    create: (body: AccountCreate, options?: CreateOptions): Promise<Account> =>
      http.json("POST", "/v1/accounts", { ...options, body, headers: keyHeader(options?.idempotencyKey) }),
    list: (query?: ListQuery<typeof AccountsQuery>, options?: RequestOptions): Paged<Account> =>
      http.list("/v1/accounts", query, options),
    /** The key's own account, with the key's scopes and the deployment's limits. */
    own: (options?: RequestOptions): Promise<OwnAccount> => http.json("GET", "/v1/account", options),
    updateOwn: (body: AccountUpdate, options?: RequestOptions): Promise<UpdatedAccount> =>
      http.json("PATCH", "/v1/account", { ...options, body }),
  };
}
