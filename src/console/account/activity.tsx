import type { VNode } from "preact";
import { words } from "../format.ts";
import { useSearch } from "../hooks/use-search.ts";
import { Card } from "../ui/card.tsx";
import { type Option, SelectField } from "../ui/field.tsx";
import { Page } from "../ui/page.tsx";
import { AuditTable } from "./audit-table.tsx";

const SUBJECTS = ["prompt", "label", "judge", "agent", "key", "user", "account"].map(
  (subject): Option => [subject, `${words(subject)}s`],
);

export function Activity(): VNode {
  const [{ action }, setSearch] = useSearch();
  return (
    <Page title="Activity">
      <div class="toolbar">
        <SelectField
          bare
          label="Subject"
          options={[["", "All changes"], ...SUBJECTS]}
          value={action ?? ""}
          onValue={(action) => setSearch({ action })}
        />
      </div>
      <Card flush>
        <AuditTable filter={{ action }} />
      </Card>
    </Page>
  );
}
