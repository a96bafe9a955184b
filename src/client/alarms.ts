import type { AlarmQuery, ListedAlarm } from "../contract/alarms.ts";
import type { ListQuery } from "../contract/common.ts";
import type { Http, Paged, RequestOptions } from "./http.ts";

export function alarms(http: Http) {
  return {
    list: (query?: ListQuery<typeof AlarmQuery>, options?: RequestOptions): Paged<ListedAlarm> =>
      http.list("/v1/alarms", query, options),
  };
}
