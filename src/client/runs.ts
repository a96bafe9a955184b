import type { ListQuery } from "../contract/common.ts";
import type { Run, RunQuery, RunWithText } from "../contract/runs.ts";
import type { Score, ScoreCreate } from "../contract/scores.ts";
import type { RunContent } from "../core/result/run-content.ts";
import { type Http, type Paged, path, type RequestOptions } from "./http.ts";

export function runs(http: Http) {
  return {
    /** Newest first. A page can be short or empty before the end; `for await` reads through those. */
    list: (query?: ListQuery<typeof RunQuery>, options?: RequestOptions): Paged<Run> =>
      http.list("/v1/runs", query, options),
    get: (id: string, options?: RequestOptions): Promise<RunWithText> =>
      http.json("GET", path`/v1/runs/${id}`, options),
    /** The whole call and answer, for an account that has `keepText` set. */
    content: (id: string, options?: RequestOptions): Promise<RunContent> =>
      http.json("GET", path`/v1/runs/${id}/content`, options),
    /** Replaces any score of that name. The key that made the call can send it, straight afterwards. */
    score: (id: string, body: ScoreCreate, options?: RequestOptions): Promise<Score> =>
      http.json("POST", path`/v1/runs/${id}/scores`, { ...options, body }),
  };
}
