import { execFile } from "node:child_process";
import {
  existsSync,
  globSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { pathToFileURL } from "node:url";
import { promisify } from "node:util";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { referencePages } from "../scripts/reference.ts";
import { ROOT } from "../scripts/root.ts";
import { ADMIN_KEY } from "./support/api.ts";
import { startServer } from "./support/server.ts";

const run = promisify(execFile);
const read = (file) => readFileSync(join(ROOT, file), "utf8");
const PAGES = globSync(["README.md", "CHANGELOG.md", "docs/**/*.md", "examples/*/README.md"], { cwd: ROOT });
const PYTHON = process.env.PREAMBLE_PYTHON;
const ENTRIES = { "preamble-edge": "src/client/index.ts", "preamble-edge/core": "src/library/index.ts" };
const CLI = join(ROOT, "src/cli/main.ts");
/** A block to run, and the block after it that shows what it prints. */
const EXAMPLE = /^```(ts|sh|python) run\n(.*?)^```\n(?:\n```text prints\n(.*?)^```)?/gms;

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

it("lists every page in the README", () => {
  const readme = read("README.md");
  expect(PAGES.filter((page) => page.startsWith("docs") && !readme.includes(`](${page})`))).toEqual([]);
});

describe("examples", () => {
  const examples = PAGES.flatMap((page) =>
    [...read(page).matchAll(EXAMPLE)].map(([, language, source, prints], index) => ({
      page,
      language,
      source,
      prints,
      number: index + 1,
    })),
  );
  const scratch = mkdtempSync(join(tmpdir(), "preamble-docs-"));
  /** One for each page, so that an example can build on those before it. */
  const projects = new Map();
  let server;

  beforeAll(async () => {
    server = await startServer();
  });
  afterAll(async () => {
    rmSync(scratch, { recursive: true });
    await server.close();
  });

  /** A folder and an empty account. A guide also gets what `preamble init` and the first `npm start` leave. */
  async function projectFor(page) {
    const cwd = mkdtempSync(join(scratch, "project-"));
    const makesKeys = read(page).includes('$PREAMBLE_URL/v1/keys"');
    const key = makesKeys ? ADMIN_KEY : (await server.newAccount(["run", "read", "write", "messages"])).key;
    const project = { cwd, env: { PATH: process.env.PATH, PREAMBLE_URL: server.url, PREAMBLE_API_KEY: key } };
    writeFileSync(join(cwd, "package.json"), '{"type": "module"}');
    mkdirSync(join(cwd, "node_modules"));
    symlinkSync(ROOT, join(cwd, "node_modules/preamble-edge"));
    for (const name of ["@anthropic-ai", "zod"])
      symlinkSync(join(ROOT, "node_modules", name), join(cwd, "node_modules", name));
    if (page.includes("guides")) {
      await run(process.execPath, [CLI, "init", "--no-install"], project);
      await run(process.execPath, [CLI, "push"], project);
    }
    return project;
  }

  it.for(examples)("runs number $number of $page", async ({ page, language, source, prints }, { skip }) => {
    skip(language === "python" && !PYTHON, "Set PREAMBLE_PYTHON to a Python that has the anthropic package.");
    if (!projects.has(page)) projects.set(page, await projectFor(page));
    const project = projects.get(page);
    const file = join(project.cwd, `step.${language}`);
    writeFileSync(file, fromSource(source));
    const { stdout, stderr } = await run(
      { ts: process.execPath, python: PYTHON, sh: "sh" }[language],
      language === "sh" ? ["-e", file] : [file],
      project,
    );
    expect(stdout).not.toMatch(/undefined|\{"error":/);
    if (prints) expect(stdout + stderr).toMatch(linesInOrder(prints));
  });
});

/** Points the package's imports and its command at the source, which needs no build. */
function fromSource(example) {
  return example
    .replace(/"(preamble-edge[^"]*)"/g, (_, name) => `"${pathToFileURL(join(ROOT, ENTRIES[name]))}"`)
    .replaceAll("npx preamble", `"${process.execPath}" "${CLI}"`);
}

/** Matches output that has these lines in this order, among any others. `…` stands for any text in a line. */
function linesInOrder(shown) {
  const lines = shown.trimEnd().split("\n");
  const patterns = lines.map((line) => line.replace(/[$()*+.?[\\\]^{|}]/g, "\\$&").replaceAll("…", ".*"));
  return new RegExp(patterns.map((pattern) => `^${pattern} *$`).join("[^]*?"), "m");
}
