import type { VNode } from "preact";
import { address, type Query } from "../address.ts";
import { percent, plural } from "../format.ts";
import { useSearch } from "../hooks/use-search.ts";
import { trials } from "../playground/trials.ts";
import { useStore } from "../store.ts";
import { Badge } from "../ui/badge.tsx";
import { LinkButton } from "../ui/button.tsx";
import { Card } from "../ui/card.tsx";
import { Empty } from "../ui/empty.tsx";
import { Ref } from "../ui/facts.tsx";
import { Page } from "../ui/page.tsx";
import { Tabs } from "../ui/tabs.tsx";
import { FieldList } from "./field-list.tsx";
import { fieldsOf } from "./fields.ts";
import { RepairHistory } from "./repair-history.tsx";
import { Sources, sourcesOf } from "./sources.tsx";

export function Evidence(): VNode {
  const [search] = useSearch();
  const answered = useStore(trials).flatMap(({ request, result, version }, column) =>
    request && result?.object !== undefined ? { column, request, result, version } : [],
  );
  const shown = answered.find(({ column }) => column === Number(search.column)) ?? answered[0];
  const back = (
    <LinkButton href="/playground" icon="play">
      Go to the playground
    </LinkButton>
  );
  if (!shown) {
    return (
      <Page title="Evidence">
        <Card flush>
          <Empty icon="quote" title="No structured answer yet" action={back}>
            Run a prompt that has an output schema, and its fields appear here beside the quotes that prove
            them. Documents are kept in this tab only, until it reloads.
          </Empty>
        </Card>
      </Page>
    );
  }

  const { column, request, result, version } = shown;
  const { promptRef, grounding, history = [] } = result;
  const linkTo = (query: Query): string => address("/evidence", { column: column || null, ...query });
  const linkToField = (field: string): string => linkTo({ field });
  const verdict = grounding && (
    <>
      {grounding.dropped.length > 0 && <Badge tone="bad">{grounding.dropped.length} dropped</Badge>}
      {grounding.ratio === null ? (
        <Badge>No cited field has a value</Badge>
      ) : (
        <Badge tone={grounding.ratio === 1 ? "good" : "warn"}>{percent(grounding.ratio)} grounded</Badge>
      )}
    </>
  );

  const versions = answered.length > 1 && (
    <Tabs
      label="Version"
      tabs={answered.map((other) => [
        `v${other.version?.version}`,
        linkTo({ column: other.column }),
        other === shown,
      ])}
    />
  );

  return (
    <Page
      actions={versions}
      title="Evidence"
      parent={["Playground", "/playground"]}
      facts={
        promptRef && (
          <Badge>
            <Ref to={promptRef} />
          </Badge>
        )
      }
    >
      <div class="evidence">
        <div class="stack">
          <Card title="Fields" actions={verdict} flush>
            <FieldList fields={fieldsOf(result)} linkTo={linkToField} selected={search.field} withQuotes />
            {!grounding && (
              <footer class="muted small">
                This version cites no field. List some in its output's cite.
              </footer>
            )}
          </Card>
          <Card
            title="Repair"
            note={
              history.length > 0
                ? `valid after ${plural(history.length + 1, "attempt")}`
                : "valid on the first try"
            }
            flush
          >
            <RepairHistory history={history} />
          </Card>
        </div>
        <Sources sources={sourcesOf(request, version)} result={result} linkTo={linkToField} />
      </div>
    </Page>
  );
}
