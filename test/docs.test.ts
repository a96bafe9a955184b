import { execFile } from "node:child_process";
import { existsSync, globSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { pathToFileURL } from "node:url";
import { promisify } from "node:util";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { referencePages } from "../scripts/reference.ts";
import { ROOT } from "../scripts/root.ts";
import { startServer } from "./support/server.ts";

const run = promisify(execFile);
const read = (file) => readFileSync(join(ROOT, file), "utf8");
const PAGES = globSync(["README.md", "docs/**/*.md", "examples/*/README.md"], { cwd: ROOT });
const PYTHON = process.env.PREAMBLE_PYTHON;
const ENTRIES = { "preamble-edge": "src/client/index.ts", "preamble-edge/core": "src/library/index.ts" };

it("has a reference that matches the code (npm run reference rewrites it)", async () => {
  for (const [file, text] of Object.entries(await referencePages()))
    expect(read(`docs/reference/${file}`)).toBe(text);
});

it.each(PAGES)("has links in %s that lead somewhere", (page) => {
  const prose = read(page).replace(/```.*?```|`[^`\n]*`/gs, "");
  const broken = [...prose.matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)/g)].filter(([, path, anchor]) => {
    const target = path ? join(dirname(page), path) : page;
    if (!existsSync(join(ROOT, target))) return true;
    const headings = anchor && [...read(target).matchAll(/^#+ (.*)/gm)].map(([, title]) => title);
    return (
      headings &&
      !headings.some(
        (title) =>
          title
            .toLowerCase()
            .replace(/[^\w -]/g, "")
            .replaceAll(" ", "-") === anchor,
      )
    );
  });
  expect(broken.map(([link]) => link)).toEqual([]);
});

describe("examples", () => {
  const examples = PAGES.flatMap((page) =>
    [...read(page).matchAll(/^```(ts|sh|python) run\n(.*?)^```/gms)].map(([, language, source], index) => ({
      page,
      language,
      source,
      number: index + 1,
    })),
  );
  let server;
  let folder;
  /** One for each guide, so that an example can build on those before it. */
  const keys = new Map();

  beforeAll(async () => {
    server = await startServer();
    // Inside the project, so that an example's other imports resolve.
    mkdirSync(join(ROOT, ".wrangler"), { recursive: true });
    folder = mkdtempSync(join(ROOT, ".wrangler", "docs-"));
  });
  afterAll(async () => {
    rmSync(folder, { recursive: true });
    await server.close();
  });

  it.for(examples)("runs number $number of $page", async ({ page, language, source }, { skip }) => {
    skip(language === "python" && !PYTHON, "Set PREAMBLE_PYTHON to a Python that has the anthropic package.");
    if (!page.includes("guides") || !keys.has(page))
      keys.set(page, (await server.newAccount(["run", "read", "write", "messages"])).key);
    const env = {
      PATH: process.env.PATH,
      PREAMBLE_URL: server.url,
      PREAMBLE_API_KEY: keys.get(page),
    };
    const file = join(folder, `example.${language}`);
    writeFileSync(
      file,
      source.replace(/"(preamble-edge[^"]*)"/g, (_, name) => `"${pathToFileURL(join(ROOT, ENTRIES[name]))}"`),
    );
    const { stdout } = await run(
      { ts: process.execPath, python: PYTHON, sh: "sh" }[language],
      language === "sh" ? ["-e", file] : [file],
      { env },
    );
    expect(stdout).toMatch(/\S/);
    expect(stdout).not.toMatch(/undefined|\{"error":/);
  });
});
