import type { ComponentChildren, VNode } from "preact";
import { useState } from "preact/hooks";
import type { Break } from "../../client/index.ts";
import { describeCallCount } from "../../core/prompts/breaks.ts";
import { useQuery } from "../hooks/use-query.ts";
import { refresh } from "../hooks/use-refresh.ts";
import { inputError } from "../input.ts";
import { Dialog } from "../ui/dialog.tsx";
import { Time } from "../ui/facts.tsx";
import { Checkbox } from "../ui/field.tsx";
import { Loaded } from "../ui/loaded.tsx";
import { Notice } from "../ui/notice.tsx";
import { unlessGone } from "./unless-gone.ts";

interface ListProps {
  breaks: Break[];
  /** A way round one of them. */
  cure?: (broken: Break) => ComponentChildren;
}

/** Each way in which a change fails callers, with their keys, how often they called and when last. */
export function BreakList({ breaks, cure }: ListProps): VNode {
  return (
    <div class="stack tight">
      {breaks.map((broken) => {
        const { message, keys, moreCalls, lastCalledAt } = broken;
        const callers =
          keys.length === 0 && lastCalledAt ? [{ ...broken, name: "Unknown key", lastCalledAt }] : keys;
        return (
          <Notice key={message} tone="warn" action={cure?.(broken)}>
            {message}
            {callers.map(({ name, calls, lastCalledAt }, index) => (
              <div key={index} class="small">
                <strong>{name}</strong>: {describeCallCount(calls, moreCalls)} in 30 days, the last{" "}
                <Time at={lastCalledAt} />
              </div>
            ))}
          </Notice>
        );
      })}
    </div>
  );
}

interface DialogProps<Check> {
  verb: string;
  name: string;
  check: (signal?: AbortSignal) => Promise<Check>;
  /** `force` is true if callers would break, and the user has agreed to that. */
  onConfirm: (force: boolean) => Promise<unknown>;
  onClose: () => void;
  /** What will be lost. */
  children: (check: Check) => ComponentChildren;
}

/** What was agreed to. More calls from the same callers change nothing. */
function termsOf(check: { breaks: Break[] } | undefined): string {
  return JSON.stringify({ ...check, breaks: check?.breaks.map(({ message }) => message) });
}

/** Asks before something that callers may depend on is taken away. */
export function RemovalDialog<Check extends { breaks: Break[] }>(props: DialogProps<Check>): VNode {
  const { verb, name, check, onConfirm, onClose, children } = props;
  const query = useQuery(check, []);
  const [force, setForce] = useState(false);
  const isSafe = query.data?.breaks.length === 0;

  async function confirm(): Promise<void> {
    const now = await unlessGone(check());
    if (now && termsOf(now) !== termsOf(query.data)) {
      query.replace(now);
      setForce(false);
      throw inputError("This has changed since you were asked. See what would happen now.");
    }
    await onConfirm(force);
  }

  return (
    <Dialog
      title={`${verb} ${name}?`}
      confirm={verb}
      danger
      disabled={!isSafe && !force}
      onConfirm={confirm}
      onClose={() => {
        onClose();
        refresh();
      }}
    >
      <Loaded query={query}>
        {(found) => (
          <div class="stack">
            {children(found)}
            <BreakList breaks={found.breaks} />
            {isSafe ? (
              <p class="muted">No recent caller would break.</p>
            ) : (
              <Checkbox checked={force} onChecked={setForce}>
                {verb} it anyway, and break these callers
              </Checkbox>
            )}
          </div>
        )}
      </Loaded>
    </Dialog>
  );
}
