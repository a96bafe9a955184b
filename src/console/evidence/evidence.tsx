import type { VNode } from "preact";
import type { RunResult } from "../../client/index.ts";
import { address, type Query } from "../address.ts";
import { plural } from "../format.ts";
import { useSearch } from "../hooks/use-search.ts";
import { useTrials } from "../playground/trials.ts";
import { Badge } from "../ui/badge.tsx";
import { LinkButton } from "../ui/button.tsx";
import { Card } from "../ui/card.tsx";
import { Empty } from "../ui/empty.tsx";
import { Ref } from "../ui/facts.tsx";
import { Page } from "../ui/page.tsx";
import { Scroller } from "../ui/scroller.tsx";
import { Tabs } from "../ui/tabs.tsx";
import { CitationList, CitedText } from "./citations.tsx";
import { FieldList } from "./field-list.tsx";
import { fieldsOf, hasEvidence } from "./fields.ts";
import { RepairHistory } from "./repair-history.tsx";
import { hasLostSources, Sources, sourcesOf } from "./sources.tsx";
import { UnseenNotice, Verdict } from "./verdict.tsx";

export function Evidence(): VNode {
  const [search] = useSearch();
  const answered = useTrials().flatMap(({ result, ...trial }, column) =>
    result && hasEvidence(result) ? { ...trial, column, result } : [],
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
          <Empty icon="quote" title="No answer with quotes yet" action={back}>
            Run a prompt that has an output schema, or ask about a document, and the answer appears here
            beside its quotes.
          </Empty>
        </Card>
      </Page>
    );
  }

  const { column, result } = shown;
  const { promptRef, text, citations } = result;
  const linkTo = (query: Query): string => address("/evidence", { column: column || null, ...query });
  const linkToField = (field: string): string => linkTo({ field });

  const versions = answered.length > 1 && (
    <Tabs
      label="Version"
      tabs={answered.map((other) => [
        `v${other.setup.version?.version}`,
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
      <UnseenNotice result={result} />
      <div class="evidence">
        <div class="stack">
          {citations ? (
            <Card title="Answer" flush>
              <Scroller label="Answer text" kind="answer">
                <CitedText text={text} citations={citations} />
              </Scroller>
              <CitationList citations={citations} linkTo={linkToField} selected={search.field} />
            </Card>
          ) : (
            <ObjectCards result={result} linkTo={linkToField} selected={search.field} />
          )}
        </div>
        {hasLostSources(shown, result) ? (
          <Card title="Document" flush>
            <Empty icon="file" title="Its documents were too large to keep through a reload" action={back} />
          </Card>
        ) : (
          <Sources sources={sourcesOf(shown, result)} result={result} linkTo={linkToField} />
        )}
      </div>
    </Page>
  );
}

interface ObjectProps {
  result: RunResult;
  linkTo: (path: string) => string;
  selected: string | undefined;
}

function ObjectCards({ result, linkTo, selected }: ObjectProps): VNode {
  const { grounding, history = [] } = result;
  const outcome = history.length > 0 ? `after ${plural(history.length + 1, "attempt")}` : "on the first try";
  return (
    <>
      <Card title="Fields" actions={grounding && <Verdict grounding={grounding} />} flush>
        <FieldList fields={fieldsOf(result)} linkTo={linkTo} selected={selected} withQuotes />
        {!grounding && (
          <footer class="muted small">This version cites no field. List some in its output's cite.</footer>
        )}
      </Card>
      <Card title="Repair" note={`valid ${outcome}`} flush>
        <RepairHistory history={history} />
      </Card>
    </>
  );
}
