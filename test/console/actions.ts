/** What a person does on a page, by the names that they see. */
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
  };
}
