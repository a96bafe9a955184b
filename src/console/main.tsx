import { render } from "preact";
import { abandonPage } from "./app/access.ts";
import { App } from "./app/app.tsx";
import { isSignInUnchanged, takeKeyFromAddress } from "./app/key.ts";

takeKeyFromAddress();
// A sign-in link that is pasted into an open tab does not load the page again.
addEventListener("hashchange", () => takeKeyFromAddress() && location.reload());
// Back can bring an earlier page to life as it was left, although the user has since signed out.
addEventListener("pageshow", ({ persisted }) => persisted && !isSignInUnchanged() && abandonPage());
render(<App />, document.body);
