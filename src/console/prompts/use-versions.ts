import { useEffect } from "preact/hooks";
import type { PromptVersion } from "../../client/index.ts";
import { useAccess } from "../app/access.ts";
import { type Pages, usePages } from "../hooks/use-pages.ts";

/** A prompt's versions, newest first. Pages are loaded until one holds a version below `reach`, and again when `etag` changes. */
export function useVersions(promptId: string, reach = Infinity, etag?: string): Pages<PromptVersion> {
  const { client } = useAccess();
  const pages = usePages((cursor) => client.prompts.versions.list(promptId, { cursor }), [promptId, etag]);
  const oldest = pages.data?.at(-1)?.version ?? 0;
  useEffect(() => {
    if (oldest >= reach) pages.more?.run();
  }, [oldest, reach]);
  return pages;
}
