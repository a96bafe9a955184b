import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { Prompt, PromptVersion } from "../../client/index.ts";
import type { Label } from "../../contract/labels.ts";
import { address } from "../address.ts";
import { useAccess } from "../app/access.ts";
import { everyItem } from "../hooks/use-pages.ts";
import { useQuery } from "../hooks/use-query.ts";
import { useRefresh } from "../hooks/use-refresh.ts";
import { useSearch } from "../hooks/use-search.ts";
import { Button, LinkButton } from "../ui/button.tsx";
import { Card } from "../ui/card.tsx";
import { Time } from "../ui/facts.tsx";
import { type Option, SelectField } from "../ui/field.tsx";
import { Loaded, Skeleton } from "../ui/loaded.tsx";
import { More } from "../ui/more.tsx";
import { ErrorNotice } from "../ui/notice.tsx";
import { LabelBadge } from "./label-badge.tsx";
import { PromoteDialog } from "./promote-dialog.tsx";
import { useVersions } from "./use-versions.ts";
import { VersionDiff } from "./version-diff.tsx";

export function Versions({ prompt }: { prompt: Prompt }): VNode {
  const { client, can } = useAccess();
  const [search, setSearch] = useSearch();
  const [promoting, setPromoting] = useState<number>();
  const { id } = prompt;
  const to = Number(search.to) || prompt.version;
  const pages = useVersions(id, to, prompt.etag);
  const labels = useQuery(() => everyItem(client.labels.list(id)), [id]);
  useRefresh(labels.reload);
  const numbers = pages.data?.map(({ version }) => version) ?? [];
  const from = Number(search.from) || numbers.find((version) => version < to);
  const isKnown = from !== undefined || !pages.more;
  const others = numbers
    .filter((version) => version !== to)
    .map((version): Option => [`${version}`, `Against v${version}`]);

  return (
    <>
      <Loaded query={pages}>
        {(versions) => (
          <div class="split narrow-first">
            <Card title="History" flush>
              <nav class="picks versions" aria-label="Versions">
                {versions.map((version) => (
                  <VersionLink
                    key={version.version}
                    version={version}
                    labels={labels.data ?? []}
                    current={version.version === to}
                  />
                ))}
              </nav>
              <More action={pages.more} />
            </Card>
            <div class="stack">
              <div class="toolbar">
                <h2>v{to}</h2>
                {isKnown && others.length > 0 && (
                  <SelectField
                    bare
                    label="Compare with"
                    options={from ? others : [["", "First version"], ...others]}
                    value={String(from ?? "")}
                    onValue={(from) => setSearch({ from })}
                  />
                )}
                <span class="grow" />
                <LinkButton
                  href={address("/playground", { prompt: id, a: from ?? to, b: from && to })}
                  icon="play"
                >
                  {from ? "Run both" : "Run"}
                </LinkButton>
                {can("write") && (
                  <Button tone="primary" icon="flag" disabled={!labels.data} onClick={() => setPromoting(to)}>
                    Promote v{to}
                  </Button>
                )}
              </div>
              <ErrorNotice error={labels.error} retry={labels.reload} />
              {isKnown ? <VersionDiff prompt={prompt} from={from} to={to} /> : <Skeleton />}
            </div>
          </div>
        )}
      </Loaded>
      {/* Outside the list, which loads afresh when someone saves a version. */}
      {promoting && labels.data && (
        <PromoteDialog
          prompt={prompt}
          labels={labels.data}
          version={promoting}
          onClose={() => setPromoting(undefined)}
        />
      )}
    </>
  );
}

function VersionLink({
  version,
  labels,
  current,
}: {
  version: PromptVersion;
  labels: Label[];
  current: boolean;
}): VNode {
  const number = version.version;
  return (
    <a href={`/prompts/${version.promptId}/versions?to=${number}`} aria-current={current}>
      <div class="row">
        <strong>v{number}</strong>
        <span class="mono muted grow">{version.fingerprint}</span>
        <Time at={version.createdAt} />
      </div>
      {version.note && <span class="muted clip">{version.note}</span>}
      <div class="row">
        {labels.map(({ name, version, canary }) => {
          if (canary?.version === number)
            return <LabelBadge key={name} name={name} detail={`${canary.percent}% canary`} />;
          return version === number && <LabelBadge key={name} name={name} />;
        })}
      </div>
    </a>
  );
}
