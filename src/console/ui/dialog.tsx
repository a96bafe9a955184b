import type { ComponentChildren, VNode } from "preact";
import { useId, useLayoutEffect, useRef } from "preact/hooks";
import { watchWrite } from "../app/writes.ts";
import { useAction } from "../hooks/use-action.ts";
import { Button } from "./button.tsx";
import { Form } from "./form.tsx";
import { ErrorNotice } from "./notice.tsx";

interface Props {
  title: string;
  /** The main button's text. */
  confirm: string;
  danger?: boolean;
  /** Room for a diff. */
  wide?: boolean;
  disabled?: boolean;
  /** Confirming changes nothing on the server, so its outcome is of no interest once the user has left. */
  readOnly?: boolean;
  /** The dialog closes when this resolves, and shows what it throws. Without it there is nothing to cancel. */
  onConfirm?: () => Promise<unknown>;
  onClose: () => void;
  children: ComponentChildren;
}

/**
 * The browser's own modal, which holds the focus, closes on Escape and gives the focus back.
 * What was confirmed cannot be cancelled, so it stays open for the outcome. A second Escape still closes it.
 * Meanwhile its fields are disabled, since what was typed then would be lost as it closes.
 */
export function Dialog(props: Props): VNode {
  const { title, confirm, danger, wide, disabled, readOnly, onConfirm, onClose, children } = props;
  const dialog = useRef<HTMLDialogElement>(null);
  const id = useId();
  const submittedFrom = useRef<HTMLElement | null | undefined>(null);
  const close = (): void => dialog.current?.close();
  const action = useAction(async () => {
    // The fields are about to be disabled, which would drop the focus.
    submittedFrom.current = dialog.current?.querySelector<HTMLElement>(":focus");
    dialog.current?.querySelector<HTMLElement>("footer [type=submit]")?.focus();
    if (onConfirm && !readOnly) await watchWrite(title, () => Boolean(dialog.current?.open), onConfirm);
    else await onConfirm?.();
    close();
  });
  useLayoutEffect(() => dialog.current?.showModal(), []);
  useLayoutEffect(() => {
    if (action.error) submittedFrom.current?.focus();
  }, [action.error]);

  return (
    <dialog
      ref={dialog}
      class={wide ? "wide" : undefined}
      aria-labelledby={id}
      onClose={onClose}
      onCancel={(event) => action.pending && event.preventDefault()}
    >
      <Form onSubmit={action.run}>
        <h2 id={id}>{title}</h2>
        <fieldset class="stack" disabled={action.pending}>
          {children}
        </fieldset>
        <ErrorNotice error={action.error} ofWrite />
        <footer class="row">
          {onConfirm && (
            <Button disabled={action.pending} onClick={close}>
              Cancel
            </Button>
          )}
          <Button
            type="submit"
            tone={danger ? "danger" : "primary"}
            busy={action.pending}
            disabled={disabled}
          >
            {confirm}
          </Button>
        </footer>
      </Form>
    </dialog>
  );
}
