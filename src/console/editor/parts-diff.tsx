import type { VNode } from "preact";
import { Card } from "../ui/card.tsx";
import { Disclosure } from "../ui/disclosure.tsx";
import { TextBlock } from "../ui/scroller.tsx";
import { DiffView } from "./diff-view.tsx";

/** Each part of a prompt or an agent as text, by its title. */
export type Parts = Record<string, string>;

/** One part for all the short values. */
export function settingsText(settings: object): string {
  return Object.entries(settings)
    .flatMap(([name, value]) =>
      value === undefined || value === null ? [] : `${name}: ${JSON.stringify(value)}`,
    )
    .join("\n");
}

interface Props {
  /** Absent for a first version, which is shown whole. */
  before: Parts | undefined;
  after: Parts;
  note?: string;
}

export function ChangedParts({ before, after, note }: Props): VNode {
  const changed = Object.entries(after).filter(([title, text]) => text !== (before?.[title] ?? ""));
  return (
    <>
      {changed.map(([title, text]) => (
        <Card key={title} title={title} note={note} flush={Boolean(before)}>
          {before ? (
            <DiffView before={before[title] ?? ""} after={text} />
          ) : (
            <TextBlock label={`${title} text`} text={text} />
          )}
        </Card>
      ))}
    </>
  );
}

/** What changed, and below it what did not. */
export function PartsDiff(props: Props): VNode {
  const same = Object.entries(props.after).filter(([title, text]) => text && text === props.before?.[title]);
  return (
    <div class="stack">
      <ChangedParts {...props} />
      {same.length > 0 && (
        <Card title="Unchanged" flush>
          {same.map(([title, text]) => (
            <Disclosure key={title} summary={title}>
              {() => <TextBlock label={`${title} text`} text={text} />}
            </Disclosure>
          ))}
        </Card>
      )}
    </div>
  );
}
