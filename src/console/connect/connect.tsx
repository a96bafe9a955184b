import type { VNode } from "preact";
import type { NewKey } from "../../client/index.ts";
import { currentKey } from "../account/current-key.ts";
import { KeyDialog } from "../account/key-dialog.tsx";
import { keyForms, newKeyForm } from "../account/key-form.ts";
import { address } from "../address.ts";
import { useAccess } from "../app/access.ts";
import { words } from "../format.ts";
import { useLookup } from "../hooks/use-lookup.ts";
import { useQuery } from "../hooks/use-query.ts";
import { useSearch } from "../hooks/use-search.ts";
import { Store, useStore } from "../store.ts";
import { Button } from "../ui/button.tsx";
import { Card } from "../ui/card.tsx";
import { CopyButton } from "../ui/copy-button.tsx";
import { Loaded } from "../ui/loaded.tsx";
import { Notice } from "../ui/notice.tsx";
import { Page } from "../ui/page.tsx";
import { TextBlock } from "../ui/scroller.tsx";
import { showSecret } from "../ui/secret-dialog.tsx";
import { Tabs } from "../ui/tabs.tsx";
import { FirstCall } from "./first-call.tsx";
import { environment, SNIPPETS } from "./snippets.ts";

const FORM_ID = "connect";

/** Kept while the tab lives, so that a look at another view does not lose the secret. */
const created = new Store<NewKey | undefined>(undefined);

export function Connect(): VNode {
  const { client } = useAccess();
  const made = useStore(created);
  // It may have been revoked or given other scopes since, in Keys.
  const now = useLookup(useQuery(async () => made && currentKey(client, made), [made]));
  const latest = made && now?.id === made.id ? { ...made, ...now } : made;
  const key = latest?.revokedAt ? undefined : latest;
  return (
    <Page title="Connect an app">
      <p class="muted">
        An app that calls Claude keeps its SDK and its code. Give it this address and a key, and its calls get
        planned caching, a record of their cost, and a spend limit. With no app yet, start from{" "}
        <a href="/prompts">a prompt</a>.
      </p>
      <div class="halves steps">
        <div class="stack">
          <KeyStep created={key} />
          <Card title="2. Point the app here" note="SDKs read these.">
            <Snippet label="the variables" text={environment(location.origin, key?.key ?? "YOUR_KEY")} />
          </Card>
          <CallStep />
        </div>
        <FirstCall key={key?.id} of={key} />
      </div>
    </Page>
  );
}

function KeyStep({ created: key }: { created: NewKey | undefined }): VNode {
  const { account, can } = useAccess();
  return (
    <Card title="1. Get a key">
      {key ? (
        <Notice tone="good">
          The key “{key.name}” is in the next step. Copy it now: it is gone when you reload or close this tab.
        </Notice>
      ) : (
        <div class="row">
          <p class="grow">
            The app needs a key with the <code>messages</code> scope.{" "}
            {!can("admin") &&
              (can("messages")
                ? "The one that you signed in with has it."
                : "Whoever has the admin key can create one.")}
          </p>
          {can("admin") && (
            <Button
              tone="primary"
              icon="plus"
              onClick={() => keyForms.put(FORM_ID, newKeyForm("My app", ["messages"]))}
            >
              Create a key
            </Button>
          )}
        </div>
      )}
      {key && !key.scopes.includes("messages") && (
        <Notice tone="warn">
          It lacks the <code>messages</code> scope, so its calls will be refused. Add that in{" "}
          <a href="/keys">Keys</a>.
        </Notice>
      )}
      {can("admin") && (
        <KeyDialog
          accountId={account.id}
          formId={FORM_ID}
          onCreated={(made) => {
            created.set(made);
            if (location.pathname !== "/connect") showSecret("Your new key", made.key);
          }}
        />
      )}
    </Card>
  );
}

function CallStep(): VNode {
  const { client } = useAccess();
  const [search] = useSearch();
  const agent = useQuery((signal) => client.agents.get("default", { signal }), []);
  const languages = Object.keys(SNIPPETS);
  const language = languages.find((name) => name === search.in) ?? "TypeScript";
  return (
    <Card title="3. Make a call" note="Run your app, or this.">
      <Tabs
        label="Language"
        tabs={languages.map((name) => [name, address("/connect", { in: name }), name === language])}
      />
      <Loaded query={agent}>
        {({ model }) => <Snippet label="the code" text={SNIPPETS[language]?.(JSON.stringify(model)) ?? ""} />}
      </Loaded>
    </Card>
  );
}

function Snippet({ label, text }: { label: string; text: string }): VNode {
  return (
    <div class="snippet">
      <TextBlock label={words(label)} text={text} />
      <CopyButton label={`Copy ${label}`} text={text} />
    </div>
  );
}
