import type { Http } from "./http.ts";

export function transfer(_http: Http) {
  return {};
}
