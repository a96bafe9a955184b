import type { Http } from "./http.ts";

export function sessions(_http: Http) {
  return {};
}
