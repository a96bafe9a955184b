import { render } from "preact";
import { abandonPage } from "./app/access.ts";
import { App } from "./app/app.tsx";
import { ownsStorage, takeKeyFromAddress } from "./app/key.ts";

takeKeyFromAddress();
// A sign-in link that is pasted into an open tab does not load the page again.
addEventListener("hashchange", () => takeKeyFromAddress() && location.reload());
// Back can bring an earlier page to life as it was left, although the user has since signed out or typed on.
addEventListener("pageshow", ({ persisted }) => {
  if (!persisted || ownsStorage()) return;
  // The user did not ask for this reload, so a list keeps its place.
  if (history.state) history.replaceState({ ...history.state, isRestored: true }, "");
  abandonPage();
});
render(<App />, document.body);
