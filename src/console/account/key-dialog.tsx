import type { VNode } from "preact";
import type { Key, Scope } from "../../client/index.ts";
import { useAccess } from "../app/access.ts";
import { editedFields, pick } from "../editor/edits.ts";
import { useForm } from "../hooks/use-form.ts";
import { parseNumber } from "../input.ts";
import { Dialog } from "../ui/dialog.tsx";
import { Checkbox, TextField, toggled } from "../ui/field.tsx";

const SCOPES: [Scope, string][] = [
  ["run", "Call the model"],
  ["read", "See prompts, sessions and usage"],
  ["write", "Change prompts, labels and agents"],
  ["messages", "Use the Messages API, with any model and tools"],
];

interface Props {
  accountId: string;
  existing: Key | undefined;
  /** With the secret, when the key is new. */
  onSaved: (secret?: string) => void;
  onClose: () => void;
}

export function KeyDialog({ accountId, existing, onSaved, onClose }: Props): VNode {
  const { client } = useAccess();
  const [form, change] = useForm<{ name: string; scopes: Scope[]; limit: string; rate: string }>({
    name: existing?.name ?? "",
    scopes: existing?.scopes ?? ["run"],
    limit: String(existing?.monthlyLimitUsd ?? ""),
    rate: String(existing?.requestsPerMinute ?? ""),
  });

  async function save(): Promise<void> {
    const settings = {
      name: form.name,
      scopes: form.scopes,
      monthlyLimitUsd: parseNumber("The monthly limit", form.limit) ?? null,
      requestsPerMinute: parseNumber("Requests a minute", form.rate) ?? null,
    };
    if (!existing) return onSaved((await client.keys.create({ ...settings, accountId })).key);
    // A field that was left alone is not sent, or a rename could give back a scope that was taken meanwhile.
    const fields = editedFields(existing, settings);
    if (fields.length > 0) await client.keys.update(existing.id, pick(settings, fields));
    onSaved();
  }

  return (
    <Dialog
      title={existing ? "Edit key" : "New key"}
      confirm={existing ? "Save" : "Create key"}
      disabled={form.scopes.length === 0}
      onConfirm={save}
      onClose={onClose}
    >
      <TextField label="Name" required value={form.name} onValue={(name) => change({ name })} />
      <fieldset class="stack tight">
        <legend class="label">Scopes</legend>
        {SCOPES.map(([scope, meaning]) => (
          <Checkbox
            key={scope}
            checked={form.scopes.includes(scope)}
            onChecked={(checked) => change({ scopes: toggled(form.scopes, scope, checked) })}
          >
            {scope} <span class="muted">{meaning}</span>
          </Checkbox>
        ))}
      </fieldset>
      <div class="pair">
        <TextField
          label="Monthly limit, USD"
          inputMode="decimal"
          placeholder="None"
          value={form.limit}
          onValue={(limit) => change({ limit })}
        />
        <TextField
          label="Requests a minute"
          inputMode="numeric"
          placeholder="Default"
          value={form.rate}
          onValue={(rate) => change({ rate })}
        />
      </div>
    </Dialog>
  );
}
