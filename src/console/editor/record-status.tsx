import type { VNode } from "preact";
import { refresh } from "../hooks/use-refresh.ts";
import { Empty } from "../ui/empty.tsx";
import { Skeleton } from "../ui/loaded.tsx";
import { ErrorNotice } from "../ui/notice.tsx";
import type { Opened } from "./use-record.ts";

interface Props<Stored> {
  opened: Opened<Stored>;
  /** Such as "prompt". */
  noun: string;
  list: [label: string, href: string];
}

/** Why a page has no record to show, or why the one that it shows may be out of date. */
export function RecordStatus<Stored>({ opened, noun, list: [label, href] }: Props<Stored>): VNode | null {
  const { query, isNew, record, deleted } = opened;
  if (query.error && !query.loading) return <ErrorNotice error={query.error} retry={refresh} />;
  if (record || isNew) return null;
  if (!deleted) return <Skeleton />;
  return (
    <Empty icon="search" title={`There is no such ${noun}`} action={<a href={href}>Go to {label}</a>}>
      It may have been deleted.
    </Empty>
  );
}
