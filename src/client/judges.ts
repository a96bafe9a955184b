import type { Judge, JudgeSet } from "../contract/judges.ts";
import { type Http, path, type RequestOptions } from "./http.ts";

export function judges(http: Http) {
  const route = (promptId: string): string => path`/v1/prompts/${promptId}/judge`;
  return {
    get: (promptId: string, options?: RequestOptions): Promise<Judge> =>
      http.json("GET", route(promptId), options),
    /** Has a model score a sample of the prompt's runs. */
    set: (promptId: string, body: JudgeSet, options?: RequestOptions): Promise<Judge> =>
      http.json("PUT", route(promptId), { ...options, body }),
    delete: (promptId: string, options?: RequestOptions): Promise<void> =>
      http.delete(route(promptId), options),
  };
}
