import type { VNode } from "preact";
import type { Prompt } from "../../client/index.ts";
import { useAccess } from "../app/access.ts";
import { PartsDiff } from "../editor/parts-diff.tsx";
import { useQuery } from "../hooks/use-query.ts";
import { Loaded } from "../ui/loaded.tsx";
import { Notice } from "../ui/notice.tsx";
import { partsOf } from "./parts.ts";

interface Props {
  prompt: Prompt;
  from: number | undefined;
  to: number;
}

export function VersionDiff({ prompt: { id: promptId, etag }, from, to }: Props): VNode {
  const { versions } = useAccess().client.prompts;
  const query = useQuery(
    (signal) =>
      Promise.all([
        from ? versions.get(promptId, from, { signal }) : undefined,
        versions.get(promptId, to, { signal }),
      ]),
    [promptId, etag, from, to],
  );

  return (
    <Loaded query={query}>
      {([older, newer]) => (
        <div class="stack" key={`${older?.version} ${newer.version}`}>
          {newer.note && <Notice tone="plain">{newer.note}</Notice>}
          <PartsDiff
            before={older && partsOf(older.definition)}
            after={partsOf(newer.definition)}
            note={older && `v${older.version} → v${newer.version}`}
          />
        </div>
      )}
    </Loaded>
  );
}
