import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { Prompt } from "../../client/index.ts";
import type { Label } from "../../contract/labels.ts";
import { AuditTable } from "../account/audit-table.tsx";
import { useAccess } from "../app/access.ts";
import { everyItem } from "../hooks/use-pages.ts";
import { useQuery } from "../hooks/use-query.ts";
import { refresh, useRefresh } from "../hooks/use-refresh.ts";
import { Button } from "../ui/button.tsx";
import { Card } from "../ui/card.tsx";
import { Empty } from "../ui/empty.tsx";
import { Loaded } from "../ui/loaded.tsx";
import { LabelRow } from "./label-row.tsx";
import { PromoteDialog } from "./promote-dialog.tsx";

export function Releases({ prompt }: { prompt: Prompt }): VNode {
  const { client, can } = useAccess();
  const [promoting, setPromoting] = useState<{ label?: Label }>();
  const labels = useQuery(() => everyItem(client.labels.list(prompt.id)), [prompt.id]);
  useRefresh(labels.reload);
  const promote = can("write") && (
    <Button icon="plus" disabled={!labels.data} onClick={() => setPromoting({})}>
      Set a label
    </Button>
  );

  return (
    <>
      <Card title="Labels" actions={promote} flush>
        {/* The rows stay if a later read fails, since one of them may hold an open dialog. */}
        <Loaded query={{ ...labels, reload: refresh }} keepsData>
          {(list) =>
            list.length === 0 ? (
              <Empty icon="flag" title="No labels">
                Callers get the newest version as soon as it is saved. Set production to choose when they do.
              </Empty>
            ) : (
              list.map((label) => (
                <LabelRow key={label.name} label={label} onPromote={() => setPromoting({ label })} />
              ))
            )
          }
        </Loaded>
      </Card>
      <Card title="History" flush>
        <AuditTable filter={{ subjectId: prompt.id }} />
      </Card>
      {promoting && labels.data && (
        <PromoteDialog
          prompt={prompt}
          labels={labels.data}
          label={promoting.label?.name}
          version={promoting.label?.canary?.version ?? prompt.version}
          onClose={() => setPromoting(undefined)}
        />
      )}
    </>
  );
}
