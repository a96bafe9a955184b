import type { VNode } from "preact";
import { useAccess } from "../app/access.ts";
import { KeptForms, useKeptForm } from "../hooks/kept-forms.ts";
import { useIsMounted } from "../hooks/use-is-mounted.ts";
import { Dialog } from "../ui/dialog.tsx";
import { TextField } from "../ui/field.tsx";
import { toast } from "../ui/toast.tsx";
import { type CreationForm, sendKeptForm } from "./send-kept-form.ts";

interface Form extends CreationForm {
  name: string;
}

const ID = "new";
const forms = new KeptForms<Form>("account");

interface Props {
  onMade: (id: string) => void;
  onClose: () => void;
}

export function openAccountDialog(): void {
  forms.put(ID, { id: crypto.randomUUID(), name: "" });
}

export function AccountDialog({ onMade, onClose }: Props): VNode | null {
  const { client } = useAccess();
  const form = useKeptForm(forms, ID);
  const isMounted = useIsMounted();

  async function create({ id, name }: Form): Promise<void> {
    const made = await sendKeptForm(forms, ID, (idempotencyKey) =>
      client.accounts.create({ name }, { idempotencyKey }),
    );
    toast(`Created the account ${made.name}`);
    if (isMounted()) onMade(made.id);
    else if (forms.value[ID]?.id === id) forms.put(ID, undefined);
  }

  if (!form) return null;
  // The account may exist by now, and the admin key cannot rename another account than its own.
  const isSent = form.idempotencyKey !== undefined;
  return (
    <Dialog
      title="New account"
      confirm="Create account"
      onConfirm={() => create(form)}
      onClose={() => {
        forms.put(ID, undefined);
        onClose();
      }}
    >
      <TextField
        label="Name"
        hint={
          isSent
            ? "This name has been sent. Trying again makes no second account. A key of the account can rename it in Settings."
            : "An account has its own prompts, agents, sessions and usage."
        }
        required
        disabled={isSent}
        value={form.name}
        onValue={(name) => forms.change(ID, { name })}
      />
    </Dialog>
  );
}
