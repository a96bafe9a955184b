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
  /** Reads the account again, after a change to it. */
  refresh: () => Promise<void>;
}

export const AccessContext = createContext<Access | undefined>(undefined);

export function useAccess(): Access {
  const access = useContext(AccessContext);
  if (!access) throw new Error("A view was drawn before sign-in.");
  return access;
}

export async function connect(apiKey: string, onRefresh: (access: Access) => void): Promise<Access> {
  // fetch refuses such a header, which would read as a network fault.
  if (/[^ -~]/.test(apiKey)) {
    throw new PreambleError("unauthorized", "This has a character that no key has. Copy the key again.");
  }
  const client = new Preamble({ apiKey, baseUrl: location.origin });
  async function read(): Promise<Access> {
    const account = await client.accounts.own();
    const { admin, scopes } = account.key;
    return {
      client,
      account,
      refresh: async () => onRefresh(await read()),
      can: (right) => (right === "admin" ? admin : scopes.includes(right)),
    };
  }
  return read();
}

/** The key was revoked while it was in use. */
export const lapsed = new Store(false);

/** Unlike `signOut`, it keeps unsaved edits, for another key of the same account to save. */
export function signInAgain(): void {
  forgetKey();
  lapsed.set(true);
}

/** Loading the page again also drops the drafts, documents and answers that are in memory. */
export function signOut(): void {
  sessionStorage.clear();
  location.reload();
}
