import type { Http } from "./http.ts";

export function labels(_http: Http) {
  return {};
}
