import type { ComponentChildren, VNode } from "preact";
import { PreambleError } from "../../client/index.ts";
import { signInAgain } from "../app/access.ts";
import { storedKey } from "../app/key.ts";
import type { Tone } from "./badge.tsx";
import { Button } from "./button.tsx";
import { describeError, describeFailedWrite } from "./describe-error.ts";
import { Icon } from "./icon.tsx";

interface Props {
  tone: Tone;
  action?: ComponentChildren;
  children: ComponentChildren;
}

export function Notice({ tone, action, children }: Props): VNode {
  return (
    <div class="notice" data-tone={tone} role={tone === "bad" ? "alert" : undefined}>
      {tone !== "plain" && <Icon name={tone === "good" ? "check" : "alert"} />}
      <div class="grow">{children}</div>
      {action}
    </div>
  );
}

interface ErrorProps {
  error: unknown;
  retry?: () => void;
  retrying?: boolean;
  /** The request was to change something. */
  ofWrite?: boolean;
}

/** The API's message, with the code and request id that find it in the docs and the logs. */
export function ErrorNotice({ error, retry, retrying, ofWrite }: ErrorProps): VNode | null {
  if (!error) return null;
  const known = error instanceof PreambleError ? error : undefined;
  const revoked = known?.code === "unauthorized" && storedKey() !== null;
  const act = revoked ? signInAgain : retry;
  return (
    <Notice
      tone="bad"
      action={
        act && (
          <Button busy={retrying} onClick={act}>
            {revoked ? "Sign in again" : "Try again"}
          </Button>
        )
      }
    >
      {ofWrite ? describeFailedWrite(error) : describeError(error)}
      {known?.requestId && (
        <div class="mono muted">
          {known.code} · {known.requestId}
        </div>
      )}
    </Notice>
  );
}
