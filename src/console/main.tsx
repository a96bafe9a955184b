import { render } from "preact";
import { lapsed } from "./app/access.ts";
import { App } from "./app/app.tsx";
import { isKeyUnchanged, takeKeyFromAddress } from "./app/key.ts";

takeKeyFromAddress();
// A sign-in link that is pasted into an open tab does not load the page again.
addEventListener("hashchange", () => takeKeyFromAddress() && location.reload());
// Back can bring an earlier page to life as it was left, with a key that has since signed out.
addEventListener("pageshow", ({ persisted }) => {
  if (!persisted || isKeyUnchanged()) return;
  lapsed.set(true);
  location.reload();
});
render(<App />, document.body);
