import { render } from "preact";
import { App } from "./app/app.tsx";
import { takeKeyFromAddress } from "./app/key.ts";

takeKeyFromAddress();
// A sign-in link that is pasted into an open tab does not load the page again.
addEventListener("hashchange", () => takeKeyFromAddress() && location.reload());
render(<App />, document.body);
