import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import { LocationProvider } from "preact-iso/router";
import { PreambleError } from "../../client/index.ts";
import { useAction } from "../hooks/use-action.ts";
import { type Access, AccessContext, connect } from "./access.ts";
import { forgetKey, storedKey, storeKey } from "./key.ts";
import { Shell } from "./shell.tsx";
import { SignIn } from "./sign-in.tsx";

export function App(): VNode | null {
  const [access, setAccess] = useState<Access>();
  const [restoring, setRestoring] = useState(true);
  const signIn = useAction(async (key: string) => {
    try {
      await connect(key, setAccess);
      storeKey(key);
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

  if (!access) return restoring ? null : <SignIn signIn={signIn} />;
  return (
    <AccessContext.Provider value={access}>
      <LocationProvider>
        <Shell />
      </LocationProvider>
    </AccessContext.Provider>
  );
}
