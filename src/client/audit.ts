import type { AuditEntry, AuditQuery } from "../contract/audit.ts";
import type { ListQuery } from "../contract/common.ts";
import type { Http, Paged, RequestOptions } from "./http.ts";

export function audit(http: Http) {
  return {
    /** Newest first. */
    list: (query?: ListQuery<typeof AuditQuery>, options?: RequestOptions): Paged<AuditEntry> =>
      http.list("/v1/audit", query, options),
  };
}
