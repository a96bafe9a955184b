import type { Http } from "./http.ts";

export function audit(_http: Http) {
  return {};
}
