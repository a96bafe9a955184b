import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { describeChange } from "../account/describe-change.ts";
import { useAccess } from "../app/access.ts";
import { useQuery } from "../hooks/use-query.ts";
import { nameOfField } from "../ui/describe-error.ts";
import { Dialog } from "../ui/dialog.tsx";
import { Time } from "../ui/facts.tsx";
import { Checkbox } from "../ui/field.tsx";
import { Loaded } from "../ui/loaded.tsx";
import { Notice } from "../ui/notice.tsx";
import { BreakList } from "./breaks.tsx";
import { ChangedParts, type Parts } from "./parts-diff.tsx";
import type { Conflict, Saved } from "./save-edit.ts";
import type { Editing } from "./use-editing.ts";

type Audited = Required<Saved>;

interface Describing<Stored> {
  /** Of the record's edits, in the audit log. */
  action: string;
  partsOf: (record: Stored) => Parts;
}

/** Asks before a save that would break callers, that follows someone else's, or whose record exists already. */
export function SaveQuestion<Stored extends Audited, Draft>({
  editing: { question, answer },
  ...describing
}: Describing<Stored> & { editing: Editing<Stored, Draft> }): VNode | null {
  if (!question) return null;
  if (question.kind === "created") return <CreatedDialog made={question.made} answer={answer} />;
  const dialog = {
    confirm: "Save anyway",
    onConfirm: async () => answer(true),
    onClose: () => answer(false),
  };
  return question.kind === "breaks" ? (
    <Dialog key="breaks" title="This save would break recent callers" danger {...dialog}>
      <p>It takes effect at once.</p>
      <BreakList breaks={question.breaks} />
    </Dialog>
  ) : (
    <Dialog key="conflict" title="Someone else saved a change" wide {...dialog}>
      <TheirChange conflict={question} {...describing} />
    </Dialog>
  );
}

function CreatedDialog({ made, answer }: { made: Saved } & Pick<Editing<Saved, object>, "answer">): VNode {
  const [replace, setReplace] = useState(false);
  return (
    <Dialog
      title={`An earlier try created ${made.name}`}
      confirm={replace ? "Replace it" : "Create another"}
      danger={replace}
      onConfirm={async () => answer(true, { another: !replace })}
      onClose={() => answer(false)}
    >
      <p>{made.updatedAt === made.createdAt ? "This form has changed" : "It has been edited"} since.</p>
      <Checkbox checked={replace} onChecked={setReplace}>
        Replace {made.name} with what is in this form
      </Checkbox>
    </Dialog>
  );
}

function TheirChange<Stored extends Audited>({
  conflict: { base, theirs, contested },
  action,
  partsOf,
}: Describing<Stored> & { conflict: Conflict<Stored> }): VNode {
  const { client } = useAccess();
  const edits = useQuery(
    (signal) => client.audit.list({ subjectId: base.id, action, limit: 10 }, { signal }),
    [],
  );
  return (
    <>
      <Loaded query={edits}>
        {({ data }) =>
          data
            .filter(({ createdAt }) => createdAt > base.updatedAt)
            .map((entry, index) => (
              <p key={index}>
                <strong>{entry.userId ? `${entry.keyName}, for ${entry.userId}` : entry.keyName}</strong>{" "}
                <Time at={entry.createdAt} /> · {describeChange(entry)}
              </p>
            ))
        }
      </Loaded>
      <ChangedParts before={partsOf(base)} after={partsOf(theirs)} note="Their change" />
      {contested.length > 0 ? (
        <Notice tone="warn">
          You both edited {contested.map((field) => nameOfField(`/${field}`)).join(", ")}. There, yours
          replaces theirs. The rest stays as they saved it.
        </Notice>
      ) : (
        <Notice tone="plain">You edited other fields, so saving keeps both their change and yours.</Notice>
      )}
    </>
  );
}
