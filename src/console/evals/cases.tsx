import type { VNode } from "preact";
import type { CaseResult, EvalReport, FieldResult } from "../../eval/report.ts";
import { inlineJson, plural, words } from "../format.ts";
import { useSearch } from "../hooks/use-search.ts";
import { Badge } from "../ui/badge.tsx";
import { Card } from "../ui/card.tsx";
import { describeKeptError } from "../ui/describe-error.ts";
import { Disclosure } from "../ui/disclosure.tsx";
import { Empty } from "../ui/empty.tsx";
import { type Option, SelectField } from "../ui/field.tsx";
import { Notice } from "../ui/notice.tsx";
import { TextBlock } from "../ui/scroller.tsx";
import { type Column, Table } from "../ui/table.tsx";
import { ShowMoreList } from "./show-more-list.tsx";

export function Value({ of }: { of: unknown }): VNode {
  return <code class="value">{inlineJson(of)}</code>;
}

const COLUMNS: Column<FieldResult>[] = [
  { title: "Field", cell: ({ path }) => path },
  { title: "Expected", cell: ({ expected }) => <Value of={expected} /> },
  { title: "Answer", cell: ({ actual }) => <Value of={actual} /> },
  {
    title: "Result",
    kind: "end",
    cell: ({ right, layer, reason }) => (
      <>
        {reason && <span class="muted">{reason}</span>}{" "}
        <Badge tone={right ? "good" : "bad"}>{right ? "Right" : words(layer ?? "wrong")}</Badge>
      </>
    ),
  },
];

export function Cases({ report }: { report: EvalReport }): VNode {
  const [{ field = "", layer = "", tag = "" }, setSearch] = useSearch();
  const sought = (result: FieldResult): boolean =>
    !result.right && (!field || result.path === field) && (!layer || result.layer === layer);
  const cases = report.cases
    .filter(({ tags, fields }) => (!tag || tags.includes(tag)) && (!(field || layer) || fields.some(sought)))
    .sort((a, b) => missesOf(b) - missesOf(a));
  const filter = (name: string, value: string, all: string, options: Option[]): VNode => (
    <SelectField
      bare
      label={words(name)}
      options={[["", all], ...options]}
      value={value}
      onValue={(chosen) => setSearch({ [name]: chosen })}
    />
  );

  return (
    <>
      <div class="toolbar">
        {filter(
          "field",
          field,
          "Any field",
          report.fields.map(({ path }) => [path, `Missed ${path}`]),
        )}
        {filter(
          "layer",
          layer,
          "Any layer",
          Object.keys(report.summary.lost).map((name) => [name, `Lost to ${name}`]),
        )}
        {(report.tags.length > 0 || tag) &&
          filter(
            "tag",
            tag,
            "Any tag",
            report.tags.map(({ tag }) => [tag, tag]),
          )}
        <span class="muted">{plural(cases.length, "case")}</span>
      </div>
      <Card flush>
        {cases.length === 0 && <Empty icon="search" title="No case matches" />}
        <ShowMoreList name="rows" items={cases}>
          {(shown) =>
            shown.map((result) => (
              <Case key={`${result.id} ${result.repeat}`} result={result} repeated={report.repeat > 1} />
            ))
          }
        </ShowMoreList>
      </Card>
    </>
  );
}

function missesOf({ fields }: CaseResult): number {
  return fields.filter(({ right }) => !right).length;
}

/** Back finds these open, for as long as their report is. */
const expanded = new WeakSet<CaseResult>();

function Case({ result, repeated }: { result: CaseResult; repeated: boolean }): VNode {
  const { id, repeat, tags, fields, text, error } = result;
  const misses = missesOf(result);
  const summary = (
    <>
      <span class="grow">
        {id} <span class="muted">{[repeated && `run ${repeat}`, ...tags].filter(Boolean).join(", ")}</span>
      </span>
      <Badge tone={misses > 0 ? "bad" : "good"}>
        {fields.length - misses} of {fields.length} right
      </Badge>
    </>
  );
  return (
    <Disclosure
      summary={summary}
      startOpen={expanded.has(result)}
      onToggle={(open) => (open ? expanded.add(result) : expanded.delete(result))}
    >
      {() => (
        <>
          {error && <Notice tone="bad">{describeKeptError(error.code, error.message)}</Notice>}
          {text && <TextBlock label={`The answer to ${id}`} text={text} />}
          <Card flush>
            <Table
              stacked
              columns={COLUMNS}
              rows={fields.toSorted((a, b) => Number(a.right) - Number(b.right))}
            />
          </Card>
        </>
      )}
    </Disclosure>
  );
}
