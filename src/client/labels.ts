import type { DeleteCheck } from "../contract/breaks.ts";
import type {
  CanaryVerdict,
  Label,
  LabelMove,
  LabelRemoval,
  LabelRollback,
  MovedLabel,
} from "../contract/labels.ts";
import { type EditOptions, type Http, type Paged, path, type RequestOptions } from "./http.ts";

/** `ifMatch` takes the label's own `etag`. */
export function labels(http: Http) {
  const route = (promptId: string, label: string): string => path`/v1/prompts/${promptId}/labels/${label}`;
  return {
    list: (promptId: string, options?: RequestOptions): Paged<Label> =>
      http.list(path`/v1/prompts/${promptId}/labels`, {}, options),
    get: (promptId: string, label: string, options?: RequestOptions): Promise<Label> =>
      http.json("GET", route(promptId, label), options),
    /** Compares the label's canary with its main version. */
    verdict: (promptId: string, label: string, options?: RequestOptions): Promise<CanaryVerdict> =>
      http.json("GET", `${route(promptId, label)}/verdict`, options),
    /** Creates or moves a label, or starts, changes or ends its canary. */
    set: (promptId: string, label: string, body: LabelMove, options?: EditOptions): Promise<MovedLabel> =>
      http.json("PUT", route(promptId, label), { ...options, body }),
    /** Ends a running canary. With none, goes back one position. */
    rollback: (
      promptId: string,
      label: string,
      body: LabelRollback = {},
      options?: EditOptions,
    ): Promise<MovedLabel> => http.json("POST", `${route(promptId, label)}/rollback`, { ...options, body }),
    /** The recent callers that removing it would break. */
    checkDelete: (promptId: string, label: string, options?: RequestOptions): Promise<DeleteCheck> =>
      http.json("GET", `${route(promptId, label)}/delete-check`, options),
    delete: (promptId: string, label: string, query?: LabelRemoval, options?: EditOptions): Promise<void> =>
      http.delete(route(promptId, label), { ...options, query }),
  };
}
