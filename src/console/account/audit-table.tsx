import type { VNode } from "preact";
import type { AuditEntry } from "../../contract/audit.ts";
import { useAccess } from "../app/access.ts";
import { words } from "../format.ts";
import { useKeptPages } from "../hooks/use-kept-pages.ts";
import { Empty } from "../ui/empty.tsx";
import { Time } from "../ui/facts.tsx";
import { type Column, PagedTable } from "../ui/table.tsx";
import { describeChange } from "./describe-change.ts";

const VERBS: Partial<Record<string, string>> = {
  create: "created",
  update: "changed",
  delete: "deleted",
  move: "moved",
  rollback: "rolled back",
  revoke: "revoked",
  erase: "erased",
  import: "imported",
};

/** `label.rollback` as "Label rolled back". */
function titleOf(action: string): string {
  if (action === "account.import") return "Imported into";
  const [subject = "", verb = ""] = action.split(".");
  return `${words(subject)} ${VERBS[verb] ?? verb}`;
}

export function AuditTable({ filter }: { filter: { subjectId?: string; action?: string } }): VNode {
  const { client, account } = useAccess();
  const pages = useKeptPages(
    (cursor) => client.audit.list({ ...filter, cursor }),
    [filter.subjectId, filter.action],
  );
  const change = (entry: AuditEntry): VNode => (
    <>
      <p class="change wrap">
        <strong title={entry.action}>{titleOf(entry.action)}</strong> <span>{describeChange(entry)}</span>
      </p>
      <p class="muted small wrap">
        By {entry.keyName}
        {entry.userId && `, for ${entry.userId}`}
        {entry.accountId !== account.id && `, in the account ${entry.accountName}`}
      </p>
    </>
  );
  const columns: Column<AuditEntry>[] = [
    { title: "Change", kind: "main", cell: change },
    { title: "When", kind: "end", cell: ({ createdAt }) => <Time at={createdAt} /> },
  ];
  return <PagedTable pages={pages} columns={columns} empty={<Empty icon="clock" title="No changes yet" />} />;
}
