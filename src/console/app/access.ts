import { createContext } from "preact";
import { useContext } from "preact/hooks";
import { type OwnAccount, Preamble, PreambleError, type Scope } from "../../client/index.ts";
import { Store } from "../store.ts";
import { forgetKey } from "./key.ts";

export type Right = Scope | "admin";

/** Who is signed in, and what the key may do. */
export interface Access {
  client: Preamble;
  account: OwnAccount;
  can: (right: Right) => boolean;
  /** Shows the account as it is now in every view. */
  setAccount: (account: OwnAccount) => void;
}

export const AccessContext = createContext<Access | undefined>(undefined);

export function useAccess(): Access {
  const access = useContext(AccessContext);
  if (!access) throw new Error("A view was drawn before sign-in.");
  return access;
}

export async function connect(apiKey: string, onChange: (access: Access) => void): Promise<Access> {
  // fetch refuses such a header, which would read as a network fault.
  if (/[^ -~]/.test(apiKey)) {
    throw new PreambleError("unauthorized", "This has a character that no key has. Copy the key again.");
  }
  const client = new Preamble({ apiKey, baseUrl: location.origin });
  function accessTo(account: OwnAccount): Access {
    const { admin, scopes } = account.key;
    return {
      client,
      account,
      setAccount: (newer) => onChange(accessTo(newer)),
      can: (right) => (right === "admin" ? admin : scopes.includes(right)),
    };
  }
  return accessTo(await client.accounts.own());
}

/** The key was revoked or signed out while this page held it. */
export const lapsed = new Store(false);

/** Unlike `signOut`, it keeps unsaved edits, for another key of the same account to save. */
export function signInAgain(): void {
  forgetKey();
  lapsed.set(true);
}

/** What is in this page's memory has been given up, and must not be stored. */
export let isAbandoned = false;

/** Loading the page again drops the drafts, documents and answers that are in memory. */
export function abandonPage(): void {
  isAbandoned = true;
  // The reload may be slow, or be stopped.
  lapsed.set(true);
  location.reload();
}

export function signOut(): void {
  sessionStorage.clear();
  abandonPage();
}
