import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { Prompt } from "../../client/index.ts";
import type { Label } from "../../contract/labels.ts";
import { AuditTable } from "../account/audit-table.tsx";
import { useAccess } from "../app/access.ts";
import { everyItem } from "../hooks/use-pages.ts";
import { useQuery } from "../hooks/use-query.ts";
import { Button } from "../ui/button.tsx";
import { Card } from "../ui/card.tsx";
import { Empty } from "../ui/empty.tsx";
import { Loaded } from "../ui/loaded.tsx";
import { LabelRow } from "./label-row.tsx";
import { PromoteDialog } from "./promote-dialog.tsx";

export function Releases({ prompt, onMoved }: { prompt: Prompt; onMoved: () => void }): VNode {
  const { client, can } = useAccess();
  const [moves, setMoves] = useState(0);
  const [promoting, setPromoting] = useState<{ label?: Label }>();
  const labels = useQuery(() => everyItem(client.labels.list(prompt.id)), [prompt.id, moves]);
  function refresh(): void {
    setPromoting(undefined);
    setMoves(moves + 1);
    onMoved();
  }
  const promote = can("write") && (
    <Button icon="plus" onClick={() => setPromoting({})}>
      Set a label
    </Button>
  );

  return (
    <>
      <Card title="Labels" actions={promote} flush>
        <Loaded query={labels}>
          {(list) =>
            list.length === 0 ? (
              <Empty icon="flag" title="No labels">
                Callers get the newest version as soon as it is saved. Set production to choose when they do.
              </Empty>
            ) : (
              list.map((label) => (
                <LabelRow
                  key={label.name}
                  label={label}
                  onPromote={() => setPromoting({ label })}
                  onMoved={refresh}
                />
              ))
            )
          }
        </Loaded>
      </Card>
      <Card title="History" flush>
        <AuditTable key={moves} filter={{ subjectId: prompt.id }} />
      </Card>
      {promoting && labels.data && (
        <PromoteDialog
          prompt={prompt}
          labels={labels.data}
          label={promoting.label?.name}
          version={promoting.label?.canary?.version ?? prompt.version}
          onClose={refresh}
        />
      )}
    </>
  );
}
