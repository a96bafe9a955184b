import type { UsageQuery, UsageReport } from "../contract/usage.ts";
import type { Http, RequestOptions } from "./http.ts";

export function usage(http: Http) {
  return {
    /** By day over the last 30 days, unless the query says otherwise. */
    get: (query?: Partial<UsageQuery>, options?: RequestOptions): Promise<UsageReport> =>
      http.json("GET", "/v1/usage", { ...options, query }),
  };
}
