import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { type Key, type NewKey, PreambleError, type Scope } from "../../client/index.ts";
import type { KeyCreate } from "../../contract/keys.ts";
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
  existing?: Key;
  /** What a new key starts with. */
  preset?: Pick<Key, "name" | "scopes">;
  /** The one chance to show the secret. It is called even if the dialog has been closed meanwhile. */
  onCreated: (key: NewKey) => void;
  onClose: () => void;
}

export function KeyDialog({ accountId, existing, preset, onCreated, onClose }: Props): VNode {
  const { client } = useAccess();
  const [form, change] = useForm<{ name: string; scopes: Scope[]; limit: string; rate: string }>({
    name: (existing ?? preset)?.name ?? "",
    scopes: (existing ?? preset)?.scopes ?? ["run"],
    limit: String(existing?.monthlyLimitUsd ?? ""),
    rate: String(existing?.requestsPerMinute ?? ""),
  });

  const [idempotencyKey] = useState(() => crypto.randomUUID());

  /** After a lost reply, another try gets the key that the first one made, with any edits since. */
  async function create(settings: Omit<KeyCreate, "accountId">): Promise<NewKey> {
    const send = (): Promise<NewKey> => client.keys.create({ ...settings, accountId }, { idempotencyKey });
    return send().catch(async (error) => {
      if (!(error instanceof PreambleError) || error.code !== "message_id_conflict") throw error;
      await client.keys.update(String(error.details?.id), settings);
      return send();
    });
  }

  async function save(): Promise<void> {
    const settings = {
      name: form.name,
      scopes: form.scopes,
      monthlyLimitUsd: parseNumber("The monthly limit", form.limit) ?? null,
      requestsPerMinute: parseNumber("Requests a minute", form.rate) ?? null,
    };
    if (!existing) return onCreated(await create(settings));
    // A field that was left alone is not sent, or a rename could give back a scope that was taken meanwhile.
    const fields = editedFields(existing, settings);
    if (fields.length > 0) await client.keys.update(existing.id, pick(settings, fields));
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
