import { afterAll, beforeAll, expect, test } from "vitest";
import { startServer } from "../support/server.ts";
import { actions } from "./actions.ts";
import { browserPath, launch, NO_BROWSER } from "./chromium.ts";

const WAIT_MS = 20_000;

/**
 * A `test` that runs in Chromium against the real Worker, with an empty account of its own.
 * `newTab()` gives the same actions on another tab. A click behind it takes seconds, so bring that page to the front.
 * It also fails on any uncaught error, breach of the page's policy, or request to another origin.
 */
export function consoleTests() {
  let server, browser;
  beforeAll(async () => {
    if (browserPath) [server, browser] = await Promise.all([startServer(), launch()]);
  });
  afterAll(() => Promise.all([browser?.close(), server?.close()]));

  return (name, body, options = {}) =>
    test(name, { timeout: 180_000 }, async ({ skip }) => {
      if (!browserPath) {
        if (process.env.CI) throw new Error(NO_BROWSER);
        // A reporter may only count what is skipped.
        process.stderr.write(`Skipped, for want of a browser: ${name}\n`);
        skip(NO_BROWSER);
      }
      const { scopes, ...settings } = options;
      const account = await server.newAccount(scopes);
      const context = await browser.newContext({ viewport: { width: 1360, height: 850 }, ...settings });
      try {
        context.setDefaultTimeout(WAIT_MS);
        const faults = [];
        async function newTab() {
          const page = await context.newPage();
          watch(page, server.url, faults);
          return { ...account, ...actions(page, server.url, account.key), page, server, newTab };
        }
        await body(await newTab());
        expect(faults).toEqual([]);
      } finally {
        await context.close();
      }
    });
}

function watch(page, origin, faults) {
  page.on("pageerror", (error) => faults.push(error.message));
  page.on(
    "console",
    (message) => /Content.Security.Policy/i.test(message.text()) && faults.push(message.text()),
  );
  page.on("request", (request) => request.url().startsWith(`${origin}/`) || faults.push(request.url()));
}
