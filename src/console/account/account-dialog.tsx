import type { VNode } from "preact";
import { useAccess } from "../app/access.ts";
import { KeptForms, useKeptForm } from "../hooks/kept-forms.ts";
import { useIsMounted } from "../hooks/use-is-mounted.ts";
import { isUnanswered } from "../ui/describe-error.ts";
import { Dialog } from "../ui/dialog.tsx";
import { TextField } from "../ui/field.tsx";
import { toast } from "../ui/toast.tsx";

interface Form {
  name: string;
  idempotencyKey: string;
  /** The account may exist by now, and the admin key cannot rename another account than its own. */
  isSent?: boolean;
}

const ID = "new";
const forms = new KeptForms<Form>("account");

interface Props {
  onMade: (id: string) => void;
  onClose: () => void;
}

export function openAccountDialog(): void {
  forms.put(ID, { name: "", idempotencyKey: crypto.randomUUID() });
}

export function AccountDialog({ onMade, onClose }: Props): VNode | null {
  const { client } = useAccess();
  const form = useKeptForm(forms, ID);
  const isMounted = useIsMounted();

  async function create({ name, idempotencyKey, isSent }: Form): Promise<void> {
    forms.change(ID, { isSent: true });
    const made = await client.accounts.create({ name }, { idempotencyKey }).catch((error: unknown) => {
      if (!isUnanswered(error)) forms.change(ID, { isSent });
      throw error;
    });
    toast(`Created the account ${made.name}`);
    if (isMounted()) onMade(made.id);
    else if (forms.value[ID]?.idempotencyKey === idempotencyKey) forms.put(ID, undefined);
  }

  if (!form) return null;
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
          form.isSent
            ? "This name has been sent. Trying again makes no second account. A key of the account can rename it in Settings."
            : "An account has its own prompts, agents, sessions and usage."
        }
        required
        disabled={form.isSent}
        value={form.name}
        onValue={(name) => forms.change(ID, { name })}
      />
    </Dialog>
  );
}
