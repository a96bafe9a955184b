import type { VNode } from "preact";
import { parseJson, type RunContent, type RunWithText } from "../../client/index.ts";
import { download } from "../download.ts";
import { count, json, plural } from "../format.ts";
import type { Query } from "../hooks/use-query.ts";
import { Button } from "../ui/button.tsx";
import { Card } from "../ui/card.tsx";
import { Disclosure } from "../ui/disclosure.tsx";
import { Skeleton } from "../ui/loaded.tsx";
import { ErrorNotice } from "../ui/notice.tsx";
import { TextBlock } from "../ui/scroller.tsx";

/** A call can have 15 MiB, which a page cannot lay out without freezing. */
const SHOWN_LENGTH = 200_000;

/** A heading, and its text, which is made only when it is opened. */
type Part = [title: string, text: () => string, startOpen?: boolean];

/** None for a value that is absent or empty. */
function valuePart(title: string, value: string | object | undefined, startOpen = false): Part[] {
  if (!value || (typeof value === "object" && Object.values(value).every((each) => each === undefined)))
    return [];
  return [[title, () => (typeof value === "string" ? value : json(value)), startOpen]];
}

function partsOf({ call, turn, messagesBody, answer }: RunContent): Part[] {
  const { variables, question, documents = [], output, ...settings } = call;
  const body = (): string =>
    messagesBody ? json(parseJson(messagesBody)) : "The body was over 15 MiB, and was not kept.";
  const requestParts: Part[] = messagesBody === undefined ? [] : [["Request", body, true]];
  return [
    ...requestParts,
    ...valuePart("Variables", variables, true),
    ...valuePart("Question", question, true),
    ...documents.map(
      ({ id, title, text, mediaType }, index): Part => [
        `Document ${title ?? id ?? index + 1}`,
        () => text ?? `A file of the type ${mediaType}. The download has it, in base64.`,
      ],
    ),
    ...valuePart("Tool results", turn?.toolResults, true),
    ...valuePart("Images", turn?.images),
    ...valuePart("The call's own schema", output),
    ...valuePart("The call's own settings", settings),
    ...valuePart("Answer", answer.object === undefined ? answer.text : json(answer.object), true),
    ...valuePart("Tool calls", answer.toolCalls, true),
    ...valuePart("Quotes", answer.grounding?.lines.join("\n")),
  ];
}

export function WholeCall({
  run,
  content,
}: {
  run: RunWithText;
  content: Query<RunContent | undefined>;
}): VNode {
  const { text } = run;
  const { data, error, loading, reload } = content;
  if (!text) {
    return (
      <Card title="The call">
        <p class="muted">
          Not kept, or since removed. The ledger stores input and answers only while that is on in{" "}
          <a href="/settings">Settings</a>. Repeating a run in the playground, or saving it as a test case,
          needs them too.
        </p>
      </Card>
    );
  }
  const input = valuePart("Input, as rendered", text.input, !data);
  const parts = data ? [...partsOf(data), ...input] : [...input, ...valuePart("Answer", text.output, true)];
  const earlier = data?.turn?.earlierTurns;
  return (
    <Card
      title="The call"
      note={
        earlier
          ? `after ${plural(earlier, "earlier turn")}`
          : !data && text.truncated && "cut to fit the ledger"
      }
      actions={
        data && (
          <Button tone="quiet" icon="download" onClick={() => download(`${run.id}.json`, json(data))}>
            Download
          </Button>
        )
      }
      flush
    >
      <ErrorNotice error={error} retry={reload} retrying={loading} />
      {run.hasContent && !data && (loading || !error) ? (
        <Skeleton />
      ) : (
        parts.map(([title, text, startOpen], index) => (
          <Disclosure
            key={`${index} ${title}`}
            summary={<span class="grow clip">{title}</span>}
            startOpen={startOpen}
          >
            {() => <LongText label={title} text={text()} />}
          </Disclosure>
        ))
      )}
    </Card>
  );
}

function LongText({ label, text }: { label: string; text: string }): VNode {
  return (
    <>
      <TextBlock label={label} text={text.slice(0, SHOWN_LENGTH)} />
      {text.length > SHOWN_LENGTH && (
        <p class="muted small">
          The first {count(SHOWN_LENGTH)} of {count(text.length)} characters. The download has all.
        </p>
      )}
    </>
  );
}
