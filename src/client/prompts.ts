import type { DeleteCheck } from "../contract/breaks.ts";
import type { ListQuery } from "../contract/common.ts";
import type {
  CheckedPrompt,
  Prompt,
  PromptCheck,
  PromptCreate,
  PromptsQuery,
  PromptUpdate,
  PromptVersion,
  SavedPrompt,
  SavedVersion,
  UpdatedPrompt,
  VersionCreate,
  VersionsQuery,
} from "../contract/prompts.ts";
import { type EditOptions, type Http, keyHeader, type Paged, path, type RequestOptions } from "./http.ts";

export function prompts(http: Http) {
  return {
    /** A retry with the same `idempotencyKey` gets the prompt that the first call made. */
    create: (
      body: PromptCreate,
      options?: RequestOptions & { idempotencyKey?: string },
    ): Promise<SavedPrompt> =>
      http.json("POST", "/v1/prompts", { ...options, body, headers: keyHeader(options?.idempotencyKey) }),
    get: (id: string, options?: RequestOptions): Promise<Prompt> =>
      http.json("GET", path`/v1/prompts/${id}`, options),
    list: (query?: ListQuery<typeof PromptsQuery>, options?: RequestOptions): Paged<Prompt> =>
      http.list("/v1/prompts", query, options),
    update: (id: string, body: PromptUpdate, options?: EditOptions): Promise<UpdatedPrompt> =>
      http.json("PATCH", path`/v1/prompts/${id}`, { ...options, body }),
    /** The recent callers that a delete would break. */
    checkDelete: (id: string, options?: RequestOptions): Promise<DeleteCheck> =>
      http.json("GET", path`/v1/prompts/${id}/delete-check`, options),
    delete: (id: string, options?: RequestOptions): Promise<void> =>
      http.delete(path`/v1/prompts/${id}`, options),
    /** The version that an id, a name, `name@v3` or `name@label` means now. */
    resolve: (ref: string, options?: RequestOptions): Promise<PromptVersion> =>
      http.json("GET", "/v1/prompts/resolve", { ...options, query: { ref } }),
    /** What saving a definition would report, without saving it. */
    check: (body: PromptCheck, options?: RequestOptions): Promise<CheckedPrompt> =>
      http.json("POST", "/v1/prompts/check", { ...options, body }),
    versions: {
      create: (id: string, body: VersionCreate, options?: EditOptions): Promise<SavedVersion> =>
        http.json("POST", path`/v1/prompts/${id}/versions`, { ...options, body }),
      get: (id: string, version: number, options?: RequestOptions): Promise<PromptVersion> =>
        http.json("GET", path`/v1/prompts/${id}/versions/${version}`, options),
      list: (
        id: string,
        query?: ListQuery<typeof VersionsQuery>,
        options?: RequestOptions,
      ): Paged<PromptVersion> => http.list(path`/v1/prompts/${id}/versions`, query, options),
    },
  };
}
