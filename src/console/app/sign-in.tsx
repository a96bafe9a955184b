import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { Action } from "../hooks/use-action.ts";
import { Button } from "../ui/button.tsx";
import { TextField } from "../ui/field.tsx";
import { Form } from "../ui/form.tsx";
import { ErrorNotice } from "../ui/notice.tsx";
import { storedKey } from "./key.ts";

export function SignIn({ signIn }: { signIn: Action<[key: string]> }): VNode {
  const [key, setKey] = useState("");
  // After a link or a reload the key is stored, and the field is empty.
  const stored = key ? null : storedKey();
  return (
    <main class="sign-in">
      <Form onSubmit={() => signIn.run(key.trim())}>
        <img src="/icon.svg" alt="" width={36} height={36} />
        <div>
          <h1>Sign in to Preamble</h1>
          <p class="muted">The key stays in this tab, and is forgotten when you close it.</p>
        </div>
        <TextField
          label="API key"
          secret
          required
          autofocus
          readOnly={signIn.pending}
          value={key}
          onValue={setKey}
        />
        <ErrorNotice error={signIn.error} retry={stored ? () => signIn.run(stored) : undefined} />
        <Button type="submit" tone="primary" busy={signIn.pending}>
          Sign in
        </Button>
        <p class="muted small">
          On your own machine, <code>npm start</code> prints a link that signs you in.
        </p>
      </Form>
    </main>
  );
}
