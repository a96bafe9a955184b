import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import { LocationProvider } from "preact-iso/router";
import { PreambleError } from "../../client/index.ts";
import { useAction } from "../hooks/use-action.ts";
import { useStore } from "../store.ts";
import { Skeleton } from "../ui/loaded.tsx";
import { type Access, AccessContext, connect, isAbandoned, lapsed } from "./access.ts";
import { claimStorage, forgetKey, forgetOtherAccounts, storedKey, storeKey } from "./key.ts";
import { Shell } from "./shell.tsx";
import { SignIn } from "./sign-in.tsx";

export function App(): VNode {
  const [access, setAccess] = useState<Access>();
  const [restoring, setRestoring] = useState(true);
  const hasLapsed = useStore(lapsed);
  const signIn = useAction(async (key: string) => {
    try {
      const next = await connect(key, setAccess);
      forgetOtherAccounts(next.account.id);
      storeKey(key);
      claimStorage();
      // What is in memory belongs to the account that was open.
      if (isAbandoned || (access && access.account.id !== next.account.id)) return location.reload();
      setAccess(next);
      lapsed.set(false);
    } catch (error) {
      if (error instanceof PreambleError && error.code === "unauthorized") forgetKey();
      throw error;
    }
  });

  useEffect(() => {
    const key = storedKey();
    if (key) signIn.run(key).then(() => setRestoring(false));
    else setRestoring(false);
  }, []);

  if (!access || hasLapsed) return restoring ? <Skeleton /> : <SignIn signIn={signIn} />;
  return (
    <AccessContext.Provider value={access}>
      <LocationProvider>
        <Shell />
      </LocationProvider>
    </AccessContext.Provider>
  );
}
