import { cpSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { afterEach, beforeEach, describe, expect, it, vi } from "vitest";
import { unstable_readConfig } from "wrangler";
import { attempt, must, stop } from "../../src/project/commands.ts";
import { deploy } from "../../src/project/deploy/deploy.ts";
import { setRegion } from "../../src/project/deploy/placement.ts";
import { memoryD1 } from "../support/d1.ts";
import { cloudflareAccount } from "./cloudflare.ts";

// Nothing here may reach Cloudflare, so wrangler and `fetch` are stand-ins.
vi.mock("../../src/project/commands.ts", () => ({
  WRANGLER: "wrangler",
  attempt: vi.fn(),
  must: vi.fn(),
  stop: (message) => {
    throw new Error(message);
  },
}));
vi.mock("node:timers/promises", () => ({ setTimeout: async () => {} }));

const SOURCE = new URL("../../src/store/migrations/", import.meta.url);
const MIGRATIONS = readdirSync(SOURCE).sort();
const RELEASED = MIGRATIONS.slice(0, 4);
const ADDRESS = "https://preamble.test";
const QUEUES = ["work", "unread", "work-dead"];
const CONFIG = `name = "preamble"
# A comment, which stops wrangler from editing the file.
[[d1_databases]]
binding = "DB"
database_name = "preamble"
migrations_dir = "migrations"

[[queues.producers]]
binding = "QUEUE"
queue = "work"

[[queues.producers]]
binding = "UNREAD"
queue = "unread"

[[queues.consumers]]
queue = "work"
dead_letter_queue = "work-dead"
`;

let folder;
let config;

function cloudflare(given = {}) {
  const account = cloudflareAccount({ url: ADDRESS, queuesNeeded: QUEUES, ...given });
  attempt.mockImplementation(([, ...args], options) => account.run(args, options));
  must.mockImplementation((what, args, options) => {
    const { ok, stdout, stderr } = attempt(args, options);
    return ok ? stdout : stop(`${stderr} Could not ${what}.`);
  });
  return account;
}

/** An account that runs the first release, migrated by wrangler. */
function released(given) {
  const database = new DatabaseSync(":memory:");
  database.exec("CREATE TABLE d1_migrations (id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT UNIQUE)");
  for (const name of RELEASED) {
    database.exec(readFileSync(new URL(name, SOURCE), "utf8"));
    database.prepare("INSERT INTO d1_migrations (name) VALUES (?)").run(name);
  }
  return cloudflare({ database, secrets: { PREAMBLE_ADMIN_KEY: "old", ANTHROPIC_API_KEY: "old" }, ...given });
}

const schemaOf = (database) =>
  database
    .prepare("SELECT sql FROM sqlite_master WHERE tbl_name NOT IN ('d1_migrations', 'sqlite_sequence')")
    .all();

beforeEach(() => {
  folder = mkdtempSync(join(tmpdir(), "preamble-test-"));
  config = join(folder, "wrangler.toml");
  writeFileSync(config, CONFIG);
  cpSync(SOURCE, join(folder, "migrations"), { recursive: true });
  vi.stubEnv("TMPDIR", folder);
  vi.stubEnv("ANTHROPIC_API_KEY", "sk-provider");
  vi.stubEnv("PREAMBLE_ADMIN_KEY", "local-key");
  vi.spyOn(console, "log").mockImplementation(() => {});
  vi.spyOn(process, "once").mockReturnThis();
  vi.spyOn(globalThis, "fetch").mockImplementation(async () => Response.json({ ok: true }));
});
afterEach(() => {
  vi.unstubAllEnvs();
  vi.restoreAllMocks();
  rmSync(folder, { recursive: true });
});

it("takes a new user from login to an answer, with the schema and queues ahead of the code", async () => {
  const account = cloudflare({ loggedIn: false });
  await deploy(config);
  const [adminKey] = /pre_\w{40}/.exec(console.log.mock.calls.join());
  expect(account.deploys).toEqual([MIGRATIONS]);
  expect(schemaOf(account.database)).toEqual(schemaOf(memoryD1().sqlite));
  expect(account.queues).toEqual(QUEUES);
  expect(account.secrets).toEqual({ PREAMBLE_ADMIN_KEY: adminKey, ANTHROPIC_API_KEY: "sk-provider" });
  expect(fetch.mock.calls.map(([url]) => url)).toEqual([`${ADDRESS}/healthz`]);
});

it("upgrades the first release, replaces no secret, and can be run again", async () => {
  const account = released();
  await deploy(config);
  await deploy(config);
  expect(account.deploys).toEqual([MIGRATIONS, MIGRATIONS]);
  expect(schemaOf(account.database)).toEqual(schemaOf(memoryD1().sqlite));
  expect(account.queues).toEqual(QUEUES);
  expect(account.secrets).toEqual({ PREAMBLE_ADMIN_KEY: "old", ANTHROPIC_API_KEY: "old" });
});

it("applies migrations that were checked out with CRLF, and ignores other files", async () => {
  for (const name of MIGRATIONS) {
    const file = join(folder, "migrations", name);
    writeFileSync(file, readFileSync(file, "utf8").replaceAll("\n", "\r\n"));
  }
  writeFileSync(join(folder, "migrations", ".DS_Store"), "junk");
  const account = cloudflare();
  await deploy(config);
  expect(schemaOf(account.database)).toEqual(schemaOf(memoryD1().sqlite));
});

it.each([
  ["the migrations are declined", { declines: /--file/ }, /still lacks 0005/],
  ["the migrations fail", { fails: /--file/ }, /Could not apply the migrations/],
  ["the database cannot be looked up", { fails: /^d1 list/ }, /Could not list the databases/],
  ["the schema cannot be read", { fails: /SELECT/ }, /Could not read the schema/],
  ["a queue cannot be made", { fails: /^queues create work-dead/ }, /Could not create the queue work-dead/],
  ["the build fails", { fails: /--dry-run/ }, /Could not build/],
])("leaves the old code on the old schema when %s", async (_, fault, message) => {
  const account = released(fault);
  await expect(deploy(config)).rejects.toThrow(message);
  expect(account.deploys).toEqual([]);
  expect(account.migrations()).toEqual(RELEASED);
});

it("applies no migration when a later one fails", async () => {
  writeFileSync(join(folder, "migrations", "9999_bad.sql"), "DROP TABLE missing;");
  const account = released();
  await expect(deploy(config)).rejects.toThrow(/no such table: missing/);
  expect(account.migrations()).toEqual(RELEASED);
});

it("does not put older code on a newer schema", async () => {
  const account = released();
  account.database.exec("INSERT INTO d1_migrations (name) VALUES ('9999_later.sql')");
  await expect(deploy(config)).rejects.toThrow(/has 9999_later.sql, which this checkout lacks/);
  expect(account.deploys).toEqual([]);
});

it("does not report an upload that was declined as a success", async () => {
  released({ declines: /^deploy$/ });
  await expect(deploy(config)).rejects.toThrow("The Worker was not deployed.");
});

describe("the closing request", () => {
  it("waits for a new address to answer", async () => {
    released();
    fetch.mockRejectedValueOnce(new TypeError("fetch failed"));
    fetch.mockResolvedValueOnce(new Response("", { status: 404 }));
    await deploy(config);
    expect(fetch).toHaveBeenCalledTimes(3);
  });

  it("fails with the Worker's own words", async () => {
    released();
    fetch.mockImplementation(async () => new Response("A bad setting.", { status: 500 }));
    await expect(deploy(config)).rejects.toThrow(`${ADDRESS}/healthz answers 500: A bad setting.`);
  });

  it.each([
    ["ai.example.test (custom domain)", ["https://ai.example.test/healthz"]],
    ["ai.example.test/* (zone name: example.test)", ["https://ai.example.test/healthz"]],
    ["*.example.test/*", []],
  ])("finds the address in %s", async (target, asked) => {
    released({ targets: ["Producer for work", target] });
    await deploy(config);
    expect(fetch.mock.calls.map(([url]) => url)).toEqual(asked);
  });
});

describe("--region", () => {
  const read = () => unstable_readConfig({ config });

  it.each([
    ["no placement", CONFIG],
    ["CRLF", `${CONFIG}[placement]\nmode = "smart"\n`.replaceAll("\n", "\r\n")],
    ["a table", CONFIG.replace("# A", '[placement] # near\n# why\nmode = "smart"\n\nhint = "weur"\n\n# A')],
    ["an inline table", `placement = { mode = "smart" }\n${CONFIG}`],
  ])("is kept in a wrangler.toml with %s, whose other lines stay", (_, text) => {
    writeFileSync(config, text);
    const { queues, d1_databases } = read();
    setRegion(config, "gcp:europe-west1");
    setRegion(config, "aws:us-east-1");
    expect(read().placement).toEqual({ region: "aws:us-east-1" });
    expect(read()).toMatchObject({ queues, d1_databases });
    expect(readFileSync(config, "utf8")).toContain("# A comment");
  });

  it.each(["us-east-1", "", 'aws:x"\nmain = "y'])("refuses %j and changes nothing", (region) => {
    expect(() => setRegion(config, region)).toThrow(/such as aws:us-east-1/);
    expect(readFileSync(config, "utf8")).toBe(CONFIG);
  });
});
