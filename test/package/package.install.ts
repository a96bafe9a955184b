import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import {
  cpSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { promisify } from "node:util";
import { afterAll, beforeAll, describe, expect, it, onTestFinished, vi } from "vitest";
import { createTestHarness } from "wrangler";
import { ROOT } from "../../scripts/root.ts";

const scratch = mkdtempSync(join(tmpdir(), "preamble-package-"));
const source = join(scratch, "source");
const env = {
  ...Object.fromEntries(
    Object.entries(process.env).filter(
      ([name]) => !/^(ANTHROPIC_|PREAMBLE_|npm_package_|INIT_CWD)/.test(name),
    ),
  ),
  // Also for the installs that npx and init start.
  npm_config_prefer_offline: "true",
  npm_config_audit: "false",
};

async function run(cwd, command, ...args) {
  try {
    return (await promisify(execFile)(command, args, { cwd, env })).stdout;
  } catch (error) {
    throw new Error(`${error.message}\n${error.stdout}`);
  }
}

const APP = `
import { Preamble, PreambleError } from "preamble-edge";
import { ContextBudget, estimateTokens, PromptRegistry, verifyCitations } from "preamble-edge/core";
import { z } from "zod";

const preamble = new Preamble({ apiKey: "admin", baseUrl: process.argv[2] });
const { variables } = await preamble.prompts.create({ name: "greet", template: "Hello {{ name }}" });
const { request } = await preamble.preview({ promptId: "greet", variables: { name: "World" } });
const { text } = await new PromptRegistry({ "a@v1.md": "{{ n + 1 }}" }).render("a", { n: 1 });
const code = await preamble.object({ prompt: "Count.", schema: z.object({ n: z.number() }) }).then(
  // @ts-expect-error The object has the schema's type.
  ({ object }): string => object.n,
  (error) => error instanceof PreambleError && error.code,
);
const { report } = verifyCitations({ value: { n: 1 }, citations: [], documents: [], cite: ["n"] });
const { limit } = new ContextBudget({ window: 1000, outputReserve: 50 });
const sent = request.messages[0].content;
console.log(JSON.stringify({ variables, sent, text, code, dropped: report.dropped, limit, counts: estimateTokens("Hello") > 0 }));
`;

const WRANGLER_TOML = `
name = "my-prompts"
main = "worker.ts"
compatibility_date = "2026-12-01"
vars = { PREAMBLE_ADMIN_KEY = "admin" }
durable_objects.bindings = [{ name = "SPEND_LIMITER", class_name = "SpendLimiter" }, { name = "PREFIX_GATE", class_name = "PrefixGate" }]
exports.PrefixGate = { type = "durable-object", storage = "sqlite" }
exports.SpendLimiter = { type = "durable-object", storage = "sqlite" }
kv_namespaces = [{ binding = "KV" }]
d1_databases = [{ binding = "DB", database_name = "db", migrations_dir = "node_modules/preamble-edge/src/store/migrations" }]
queues.producers = [{ binding = "LEDGER_QUEUE", queue = "ledger" }, { binding = "JOB_QUEUE", queue = "jobs" }]
queues.consumers = [{ queue = "ledger", max_batch_timeout = 0 }, { queue = "jobs", max_batch_size = 1 }]
assets = { directory = "node_modules/preamble-edge/dist/console", not_found_handling = "single-page-application", run_worker_first = ["/v1/*"] }
`;

// A repository of the working tree as it is now, so that the test covers what is not committed yet.
beforeAll(async () => {
  const files = (
    await run(ROOT, "git", "ls-files", "-z", "--cached", "--others", "--exclude-standard")
  ).split("\0");
  for (const file of files.filter((name) => name && existsSync(join(ROOT, name))))
    cpSync(join(ROOT, file), join(source, file));
  await run(source, "git", "init", "-q");
  await run(source, "git", "add", "-A");
  await run(
    source,
    "git",
    "-c",
    "user.name=Test",
    "-c",
    "user.email=test@example.com",
    "commit",
    "-qm",
    "Snapshot",
  );
});
afterAll(() => rmSync(scratch, { recursive: true }));

const ORIGINS = {
  async tarball() {
    symlinkSync(join(ROOT, "node_modules"), join(source, "node_modules"));
    await run(source, "npm", "pack", "--pack-destination", scratch);
    return join(
      scratch,
      readdirSync(scratch).find((file) => file.endsWith(".tgz")),
    );
  },
  git: () => `git+${pathToFileURL(source)}`,
};

describe.each(Object.keys(ORIGINS))("installed from a %s", (origin) => {
  const project = join(scratch, origin);
  let spec;

  beforeAll(async () => {
    spec = await ORIGINS[origin]();
    mkdirSync(project);
    writeFileSync(join(project, "package.json"), '{"type": "module"}');
    writeFileSync(join(project, "app.ts"), APP);
    writeFileSync(
      join(project, "worker.ts"),
      'export { default, PrefixGate, SpendLimiter } from "preamble-edge/worker";',
    );
    writeFileSync(join(project, "wrangler.toml"), WRANGLER_TOML);
    await run(project, "npm", "install", spec, "@types/node@22", "@cloudflare/workers-types@5");
  });

  it("has types for the client, the library and the Worker", async () => {
    const check = [
      join(ROOT, "node_modules/.bin/tsc"),
      "--noEmit",
      "--strict",
      "--skipLibCheck",
      "--module",
      "nodenext",
    ];
    expect(await run(project, ...check, "--types", "node", "app.ts")).toBe("");
    expect(
      await run(project, ...check, "--types", "@cloudflare/workers-types", "--lib", "es2024", "worker.ts"),
    ).toBe("");
  });

  it("serves the API and the console from the Worker export, to the client", async () => {
    const harness = createTestHarness({ workers: [{ configPath: join(project, "wrangler.toml") }] });
    try {
      const { url } = await harness.listen();
      await harness.getWorker().applyD1Migrations("DB");
      expect(await (await fetch(url)).text()).toMatch(/<title>Preamble/);
      expect(JSON.parse(await run(project, process.execPath, "app.ts", url.origin))).toEqual({
        variables: ["name"],
        sent: [{ type: "text", text: "Hello World" }],
        text: "2",
        code: "provider_not_configured",
        dropped: ["n"],
        limit: 900,
        counts: true,
      });
    } finally {
      await harness.close();
    }
  });

  it("goes from an empty folder through init to a streamed answer", async () => {
    const folder = join(scratch, `new-${origin}`);
    mkdirSync(folder);
    await run(
      folder,
      "npx",
      "--yes",
      "--package",
      origin === "git" ? spec : `file:${spec}`,
      "preamble",
      "init",
    );
    expect(await run(folder, "npm", "test")).toMatch(/Errors: 0.*category/s);
    expect(await run(folder, "npm", "run", "deploy", "--", "--dry-run")).toContain(`new-${origin}-ledger`);

    const probe = createServer().listen(0, "127.0.0.1");
    await once(probe, "listening");
    const url = `http://127.0.0.1:${probe.address().port}`;
    await once(probe.close(), "close");
    const server = spawn("npm", ["start", "--", "--port", new URL(url).port], {
      cwd: folder,
      env,
      detached: true,
    });
    onTestFinished(() => process.kill(-server.pid, "SIGTERM"));
    let output = "";
    for (const stream of [server.stdout, server.stderr]) stream.on("data", (text) => (output += text));
    await vi.waitFor(() => expect(output).toContain("export PREAMBLE_URL"), {
      timeout: 300_000,
      interval: 200,
    });

    expect(await (await fetch(url)).text()).toMatch(/<title>Preamble/);
    const response = await fetch(`${url}/v1/agents/default/generation`, {
      method: "POST",
      headers: {
        Authorization: `Bearer ${/Key +(\S+)/.exec(output)[1]}`,
        "Content-Type": "application/json",
        Accept: "text/event-stream",
      },
      body: JSON.stringify({ promptId: "triage", variables: { ticket: "My parcel is late." } }),
    });
    expect(response.headers.get("content-type")).toContain("text/event-stream");
    const events = [...(await response.text()).matchAll(/^data: (\{.*)/gm)].map(([, json]) =>
      JSON.parse(json),
    );
    const streamed = JSON.parse(events.map(({ delta = "" }) => delta).join(""));
    expect(["billing", "shipping", "other"]).toContain(streamed.category);
    expect(events.at(-1).messageMetadata.result).toMatchObject({
      promptRef: expect.stringMatching(/^triage@v1\+/),
      object: streamed,
    });
  });

  it("runs an eval on the simulator", async () => {
    const example = join(project, "contracts");
    cpSync(join(ROOT, "examples", "contracts"), example, { recursive: true });
    const output = await run(
      example,
      "../node_modules/.bin/preamble",
      "eval",
      "--prompt",
      "extract_contract@v2",
    );
    expect(output).toMatch(/simulat.*start_date/is);
  });
});
