import type { VNode } from "preact";
import type { RunWithText } from "../../client/index.ts";
import { address } from "../address.ts";
import { useAccess } from "../app/access.ts";
import { decimal } from "../format.ts";
import { Button } from "../ui/button.tsx";
import { Card } from "../ui/card.tsx";
import { TextField } from "../ui/field.tsx";
import { Form } from "../ui/form.tsx";
import { Icon } from "../ui/icon.tsx";
import { ErrorNotice } from "../ui/notice.tsx";
import { THUMBS, useThumb } from "./use-thumb.ts";

const SIDES = [
  [1, "Good answer", "thumbUp"],
  [0, "Bad answer", "thumbDown"],
] as const;

export function Scores({ run, onScored }: { run: RunWithText; onScored: (run: RunWithText) => void }): VNode {
  const { can } = useAccess();
  const { draft, setDraft, send, pending, error } = useThumb(run, onScored);
  const comments = new Map(Object.entries(run.scoreComments));
  const scores = Object.entries(run.scores);
  const given = run.scores[THUMBS];
  const mayScore = can(run.messagesApi ? "messages" : "run");
  const thumbs = SIDES.map(([value, label, icon]) => (
    <button
      key={value}
      type="button"
      class="button"
      data-tone="quiet"
      aria-label={label}
      title={label}
      aria-pressed={given === value}
      aria-busy={pending}
      onClick={() => send(value)}
    >
      <Icon name={icon} />
    </button>
  ));

  return (
    <Card title="Scores" actions={mayScore && thumbs}>
      {scores.length === 0 && <p class="muted">None yet.</p>}
      {scores.map(([name, value]) => (
        <div key={name}>
          <div class="row">
            <a class="grow" href={address("/runs", { score: name })}>
              {name}
            </a>
            <strong>{decimal(value)}</strong>
          </div>
          {comments.has(name) && <p class="muted">{comments.get(name)}</p>}
        </div>
      ))}
      {mayScore && given !== undefined && (
        <Form onSubmit={() => send()}>
          <TextField
            label="Comment on your thumb"
            value={draft ?? comments.get(THUMBS) ?? ""}
            onValue={setDraft}
          />
          {draft !== undefined && (
            <Button type="submit" busy={pending}>
              Save comment
            </Button>
          )}
        </Form>
      )}
      <ErrorNotice error={error} ofWrite />
    </Card>
  );
}
