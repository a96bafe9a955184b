import type { VNode } from "preact";
import { PreambleError } from "../../client/index.ts";
import type { RepairAttempt } from "../../core/output/report.ts";
import { plural } from "../format.ts";
import { Badge } from "../ui/badge.tsx";
import { Disclosure } from "../ui/disclosure.tsx";
import { TextBlock } from "../ui/scroller.tsx";

/** A call that never got a valid answer carries its attempts in the error. */
export function historyOf(error: unknown): RepairAttempt[] {
  const history = error instanceof PreambleError && error.details?.history;
  return Array.isArray(history) ? history : [];
}

export function RepairHistory({ history }: { history: RepairAttempt[] }): VNode {
  return (
    <>
      {history.map(({ attempt, errors, text }) => (
        <Disclosure
          key={attempt}
          startOpen={history.length === 1}
          summary={
            <>
              <span class="grow">Attempt {attempt}</span>
              <Badge tone="warn">{plural(errors.length, "problem")}</Badge>
            </>
          }
        >
          {() => (
            <>
              {errors.map(({ path, message, value }, index) => (
                <p key={index}>
                  <code>{path}</code>: {message} {value && <span class="muted">It was {value}.</span>}
                </p>
              ))}
              <TextBlock label={`What the model wrote in attempt ${attempt}`} text={text} />
            </>
          )}
        </Disclosure>
      ))}
    </>
  );
}
