/** The next such request, other than a dry run, reaches the server. Then `after` decides what becomes of its reply. */
function onNextReply(page, method, path, after) {
  let isTaken = false;
  return page.route(`**${path}`, async (route) => {
    const request = route.request();
    if (isTaken || request.method() !== method || request.postDataJSON()?.dryRun) return route.fallback();
    isTaken = true;
    await after(route, await route.fetch());
  });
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
