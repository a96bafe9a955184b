import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { RunWithText } from "../../client/index.ts";
import { address } from "../address.ts";
import { useAccess } from "../app/access.ts";
import { decimal } from "../format.ts";
import { useAction } from "../hooks/use-action.ts";
import { Button } from "../ui/button.tsx";
import { Card } from "../ui/card.tsx";
import { TextField } from "../ui/field.tsx";
import { Form } from "../ui/form.tsx";
import { Icon } from "../ui/icon.tsx";
import { ErrorNotice } from "../ui/notice.tsx";

/** A name of its own, so that a thumb never replaces a score that the app or a judge gave. */
const THUMBS = "thumbs";

const SIDES = [
  [1, "Good answer", "thumbUp"],
  [0, "Bad answer", "thumbDown"],
] as const;

export function Scores({ run, onScored }: { run: RunWithText; onScored: (run: RunWithText) => void }): VNode {
  const { client, can } = useAccess();
  const [draft, setDraft] = useState<string>();
  const comments = new Map(Object.entries(run.scoreComments));
  const scores = Object.entries(run.scores);
  const given = run.scores[THUMBS];
  const score = useAction(async (chosen?: number) => {
    // A score replaces both thumb and comment, so the one that was left alone is read first, and kept.
    const now = await client.runs.get(run.id);
    const value = chosen ?? now.scores[THUMBS] ?? 0;
    const comment = draft ?? now.scoreComments[THUMBS];
    await client.runs.score(run.id, { name: THUMBS, value, comment: comment || undefined });
    onScored(await client.runs.get(run.id));
    setDraft((typed) => (typed === draft ? undefined : typed));
  });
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
      aria-busy={score.pending}
      onClick={() => score.run(value)}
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
        <Form onSubmit={() => score.run()}>
          <TextField
            label="Comment on your thumb"
            value={draft ?? comments.get(THUMBS) ?? ""}
            onValue={setDraft}
          />
          {draft !== undefined && (
            <Button type="submit" busy={score.pending}>
              Save comment
            </Button>
          )}
        </Form>
      )}
      <ErrorNotice error={score.error} />
    </Card>
  );
}
