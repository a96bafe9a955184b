/** The next such request, other than a dry run, goes to `handle` instead of the server. */
function onNextRequest(page, method, path, handle) {
  let isTaken = false;
  return page.route(`**${path}`, (route) => {
    const request = route.request();
    if (isTaken || request.method() !== method || request.postDataJSON()?.dryRun) return route.fallback();
    isTaken = true;
    return handle(route);
  });
}

/** That request reaches the server. Then `after` decides what becomes of its reply. */
function onNextReply(page, method, path, after) {
  return onNextRequest(page, method, path, async (route) => after(route, await route.fetch()));
}

/** What a person does on a page, by the names that they see, and what the network does to them. */
export function actions(page, origin, ownKey) {
  const named = (role, name, within = page) => within.getByRole(role, { name, exact: true });
  return {
    open: (path = "/", key = ownKey) => page.goto(`${origin}${path}#key=${key}`),
    button: (name, within) => named("button", name, within),
    link: (name, within) => named("link", name, within),
    card: (name) => named("region", name),
    field: (label) => page.getByLabel(label, { exact: true }),
    see: (text, within = page) => within.getByText(text).filter({ visible: true }).first().waitFor(),
    drop: (name, text) =>
      page
        .locator("input[type=file]")
        .setInputFiles({ name, mimeType: "text/plain", buffer: Buffer.from(text) }),
    settled: () =>
      page.waitForFunction(
        () =>
          document.querySelector("h1") &&
          document.fonts.status === "loaded" &&
          !document.querySelector(".skeleton, [aria-busy=true], .streaming"),
      ),
    /** What the browser does on a return from another tab. */
    comeBack: () => page.evaluate(() => dispatchEvent(new Event("focus"))),
    /** The request waits on its way to the server until it is released or cut. */
    async holdRequest(method, path) {
      const held = Promise.withResolvers();
      await onNextRequest(page, method, path, held.resolve);
      return {
        held: held.promise,
        release: async () => (await held.promise).continue(),
        cut: async () => (await held.promise).abort(),
      };
    },
    loseReply: (method, path) => onNextReply(page, method, path, (route) => route.abort()),
    /** `sent` resolves once the server has answered. The page hears of it only after `release`. */
    async holdReply(method, path) {
      const [sent, released] = [Promise.withResolvers(), Promise.withResolvers()];
      await onNextReply(page, method, path, async (route, response) => {
        sent.resolve();
        await released.promise;
        await route.fulfill({ response });
      });
      return { sent: sent.promise, release: released.resolve };
    },
  };
}
