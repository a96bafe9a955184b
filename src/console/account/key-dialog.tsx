import type { VNode } from "preact";
import { type Key, type NewKey, PreambleError, type Scope } from "../../client/index.ts";
import type { KeyCreate, KeyUpdate } from "../../contract/keys.ts";
import { useAccess } from "../app/access.ts";
import { pick } from "../editor/edits.ts";
import { useKeptForm } from "../hooks/kept-forms.ts";
import { useIsMounted } from "../hooks/use-is-mounted.ts";
import { parseNumber } from "../input.ts";
import { Dialog } from "../ui/dialog.tsx";
import { Checkbox, TextField, toggled } from "../ui/field.tsx";
import { currentKey } from "./current-key.ts";
import { type KeyForm, keyForms, type TypedField } from "./key-form.ts";
import { sendKeptForm } from "./send-kept-form.ts";

const SCOPES: [Scope, string][] = [
  ["run", "Call the model"],
  ["read", "See prompts, sessions and usage"],
  ["write", "Change prompts, labels and agents"],
  ["messages", "Use the Messages API, with any model and tools"],
];

interface Props {
  accountId: string;
  /** Where in `keyForms` its form is kept. */
  formId: string;
  /** The one chance to show the secret. It is called even if the dialog has been closed meanwhile. */
  onCreated: (key: NewKey) => void;
  onClose?: () => void;
}

export function KeyDialog(props: Props): VNode | null {
  const form = useKeptForm(keyForms, props.formId);
  return form ? <OpenKeyDialog key={form.id} form={form} {...props} /> : null;
}

function OpenKeyDialog({ accountId, formId, form, onCreated, onClose }: Props & { form: KeyForm }): VNode {
  const { client } = useAccess();
  const isMounted = useIsMounted();
  const { existing, touched } = form;
  const change = (touch: TypedField | Scope, fields: Partial<KeyForm>): void =>
    keyForms.change(formId, { ...fields, touched: toggled(touched, touch, true) });

  /** After a lost reply, another try gets the key that the first one made, with any edits since. */
  async function create(settings: Omit<KeyCreate, "accountId">, idempotencyKey: string): Promise<NewKey> {
    const send = (): Promise<NewKey> => client.keys.create({ ...settings, accountId }, { idempotencyKey });
    return send().catch(async (error) => {
      if (!(error instanceof PreambleError) || !error.details?.fields) throw error;
      await client.keys.update(String(error.details.id), settings);
      return send();
    });
  }

  /** Only what was touched is sent, or an edit could give back a scope that was taken meanwhile. */
  async function update(key: Key, settings: object): Promise<void> {
    const edit: KeyUpdate = pick(settings, touched);
    const all = SCOPES.map(([scope]) => scope);
    if (all.some((scope) => touched.includes(scope))) {
      const { scopes } = await currentKey(client, key);
      edit.scopes = all.filter((scope) => (touched.includes(scope) ? form.scopes : scopes).includes(scope));
    }
    if (touched.length > 0) await client.keys.update(key.id, edit);
  }

  async function save(): Promise<void> {
    const settings = {
      name: form.name,
      scopes: form.scopes,
      monthlyLimitUsd: parseNumber("The monthly limit", form.monthlyLimitUsd) ?? null,
      requestsPerMinute: parseNumber("Requests a minute", form.requestsPerMinute) ?? null,
    };
    if (existing) await update(existing, settings);
    else onCreated(await sendKeptForm(keyForms, formId, (key) => create(settings, key)));
    const isKept = keyForms.value[formId]?.id === form.id;
    if (isKept && !isMounted()) keyForms.put(formId, undefined);
  }

  const wiring = (field: TypedField) => ({
    value: form[field],
    onValue: (value: string) => change(field, { [field]: value }),
  });

  return (
    <Dialog
      title={existing ? "Edit key" : "New key"}
      confirm={existing ? "Save" : "Create key"}
      disabled={form.scopes.length === 0}
      onConfirm={save}
      onClose={() => {
        keyForms.put(formId, undefined);
        onClose?.();
      }}
    >
      <TextField label="Name" required {...wiring("name")} />
      <fieldset class="stack tight">
        <legend class="label">Scopes</legend>
        {SCOPES.map(([scope, meaning]) => (
          <Checkbox
            key={scope}
            checked={form.scopes.includes(scope)}
            onChecked={(checked) => change(scope, { scopes: toggled(form.scopes, scope, checked) })}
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
          {...wiring("monthlyLimitUsd")}
        />
        <TextField
          label="Requests a minute"
          inputMode="numeric"
          placeholder="Default"
          {...wiring("requestsPerMinute")}
        />
      </div>
    </Dialog>
  );
}
