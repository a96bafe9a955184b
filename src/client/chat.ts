import type { Http } from "./http.ts";

export function chat(_http: Http) {
  return {};
}
