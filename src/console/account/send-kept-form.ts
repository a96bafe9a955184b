import type { KeptForms } from "../hooks/kept-forms.ts";
import { hasNoOutcome } from "../ui/describe-error.ts";

export interface CreationForm {
  /** Tells this opening of a dialog from the next. */
  id: string;
  /** There only once the record may exist, so that a tab that was duplicated before then creates its own. */
  idempotencyKey?: string;
}

/** Sends a kept form under the idempotency key of its earlier tries, which outlives a reload. */
export async function sendKeptForm<Form extends CreationForm, Made>(
  forms: KeptForms<Form>,
  name: string,
  send: (idempotencyKey: string) => Promise<Made>,
): Promise<Made> {
  const { id, idempotencyKey: earlier } = forms.value[name] ?? {};
  function keep(idempotencyKey: string | undefined): void {
    const form = forms.value[name];
    if (form && form.id === id) forms.put(name, { ...form, idempotencyKey });
  }
  const idempotencyKey = earlier ?? crypto.randomUUID();
  keep(idempotencyKey);
  try {
    return await send(idempotencyKey);
  } catch (error) {
    if (!hasNoOutcome(error)) keep(earlier);
    throw error;
  }
}
