import type { VNode } from "preact";
import type { Gate } from "../../eval/report.ts";
import { Notice } from "../ui/notice.tsx";

export function Gates({ gates }: { gates: Gate[] }): VNode {
  return (
    <>
      {gates.map(({ name, passed, message }, index) => (
        <Notice key={index} tone={passed ? "good" : "bad"}>
          <strong>
            {name} {passed ? "passed" : "failed"}.
          </strong>{" "}
          {message}
        </Notice>
      ))}
    </>
  );
}

export function Notes({ notes }: { notes: string[] }): VNode {
  return (
    <>
      {notes.map((note) => (
        <Notice key={note} tone="plain">
          {note}
        </Notice>
      ))}
    </>
  );
}
