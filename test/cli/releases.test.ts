import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { startServer } from "../support/server.ts";
import { preamble } from "./preamble.ts";

const RULES = Array.from(
  { length: 120 },
  (_, n) => `Rule ${n + 1}: answer plainly, and quote the order number.`,
).join("\n");
const root = mkdtempSync(join(tmpdir(), "preamble-releases-"));
let server;

beforeAll(async () => {
  server = await startServer();
});
afterAll(async () => {
  await server.close();
  rmSync(root, { recursive: true });
});

/** A project folder, and the command as it runs there with these settings. */
function project(files = {}, env = {}) {
  const cwd = mkdtempSync(join(root, "project-"));
  const path = (name) => join(cwd, "prompts", name);
  mkdirSync(path(""));
  const write = (name, text) => writeFileSync(path(name), text);
  for (const [name, text] of Object.entries(files)) write(name, text);
  const run = (line) => preamble(Array.isArray(line) ? line : line.split(" "), { cwd, env });
  async function json(line) {
    const { status, stdout } = await run(`${line} --json`);
    return { status, ...JSON.parse(stdout) };
  }
  return { cwd, path, write, run, json, read: (name) => readFileSync(path(name), "utf8") };
}

async function team(files) {
  const account = await server.newAccount();
  const env = { PREAMBLE_URL: server.url, PREAMBLE_API_KEY: account.key };
  return { ...account, env, ...project(files, env) };
}

const promptLog = async (client) =>
  (await client.audit.list({ action: "prompt" })).data.map(({ summary }) => summary).reverse();

it("plays a week of releases through the command alone", async () => {
  const { run, json, write } = await team({
    "reply@v1.md": `You answer our mail.\n${RULES}\n<!-- user -->\n{{ customer }} asks.`,
  });
  const servedBy = async () => (await json("run reply --url --var customer=Ada")).promptRef;
  expect((await run("push")).stdout).toMatch(/pushed {2}reply@v1\+\w{8} {2}live now/);
  expect((await run("promote reply@v1")).stdout).toBe("reply@production: not set -> v1\n");

  write(
    "reply@v2.md",
    `You answer our mail.\nYou are writing to {{ customer }}.\n${RULES}\n<!-- user -->\nAnswer.`,
  );
  expect((await run("push")).stdout).toMatch(/^pushed {2}reply@v2\+\w{8}\n1 new, 1 unchanged/);
  expect(await servedBy()).toContain("reply@v1+");
  const failed = await run("check --url");
  expect(failed.status).toBe(1);
  expect(failed.stdout).toMatch(
    /reply@v2\.md:2: error: The variable "customer".* [\d,]+ fixed tokens.*\$\d\.\d\d for 1,000 calls.*1 call of the last 30 days, that is \$0\.00\d\d a month/,
  );

  write("reply@v3.md", `You answer our mail.\n${RULES}\n<!-- user -->\nYou are writing to {{ customer }}.`);
  expect(await run("check")).toMatchObject({
    status: 0,
    stdout: expect.stringContaining("note: Superseded by v3"),
  });
  await run("push");
  expect((await run("promote reply@v3 --canary 10")).stdout).toContain("v1 -> v1 with v3 at 10%");
  expect((await run("labels")).stdout).toMatch(/reply +production +v1 with v3 at 10% +v3/);
  await run("promote reply");
  expect(await servedBy()).toContain("reply@v3+");
  await run("rollback reply");
  expect(await servedBy()).toContain("reply@v1+");

  const log = (await run("audit reply")).stdout.trim().split("\n").slice(1).reverse();
  expect(
    log.map((line) => line.replace(/^\d{4}-\d\d-\d\d [\d:]{8} +Test +|\+\w{8}/g, "").replace(/ +/, " ")),
  ).toEqual([
    "prompt.create reply@v1",
    "label.move reply@production: not set -> v1",
    "prompt.update reply@v2: changed system, template",
    "prompt.update reply@v3: changed system, template",
    "label.move reply@production: v1 -> v1 with v3 at 10%",
    "label.move reply@production: v1 with v3 at 10% -> v3",
    "label.rollback reply@production: v3 -> v1",
  ]);
});

describe("promote and rollback", () => {
  it("fail the gate on an unsafe or overtaken move, and say how to get past it", async () => {
    const { client, run } = await team({
      "a@v1.md": "<!-- user -->\nHi",
      "a@v2.md": "<!-- user -->\n{{ tone }}",
    });
    await run("push");
    for (const version of [1, 2]) await run(`promote a@v${version} --label staging`);
    await client.generate({ promptId: "a@staging", variables: { tone: "dry" } });
    const [refused, dry, overtaken, unset, fraction] = await Promise.all(
      [
        "rollback a@staging",
        "rollback a@staging --dry-run",
        "promote a@v1 --label staging --from v1 --force",
        "promote a@v1 --canary 10",
        "promote a@v1 --label staging --canary 0.1",
      ].map(run),
    );
    expect([refused, dry, overtaken, unset, fraction].map(({ status }) => status)).toEqual([1, 1, 1, 2, 2]);
    expect(refused.stderr).toContain("--ignore-variable tone");
    expect((await run("rollback a --label staging --ignore-variable tone")).stdout).toBe(
      "a@staging: v2 -> v1 ignoring tone\n",
    );
  });
});

describe("push", () => {
  it("keeps numbers, stores includes first, and is idempotent", async () => {
    const { client, run, json } = await team({
      "a@v4.md": "---\nincludes: z\n---\nA",
      "z@v2.md": "Z",
      "z@v7.md": "Zed",
    });
    const dry = await json("push --dry-run");
    expect([dry.pushed, await promptLog(client)]).toEqual([false, []]);
    await run("push");
    expect(await promptLog(client)).toEqual(dry.versions.map(({ ref }) => ref));
    expect(dry.versions.map(({ ref, live }) => [ref.split("+")[0], live])).toEqual([
      ["z@v7", true],
      ["a@v4", true],
      ["z@v2", false],
    ]);
    expect((await run("push")).stdout).toBe("0 new, 3 unchanged.\n");
  });

  it("refuses an edit with no new number, naming both fingerprints, and pushes nothing", async () => {
    const { client, run, write } = await team({ "b@v1.md": "Before\n" });
    await run("push");
    write("a@v1.md", "New");
    write("b@v1.md", "After\n");
    const stored = await client.prompts.resolve("b");
    const edited = await client.prompts.check({ system: "After", syntax: "jinja" });
    const [pushed, diff] = await Promise.all([run("push"), run("diff b")]);
    expect([pushed.status, diff.status, await promptLog(client)]).toEqual([1, 1, [stored.ref]]);
    expect(pushed.stderr).toContain(`stored as ${stored.fingerprint}, and the file is ${edited.fingerprint}`);
    expect(diff.stdout).toContain("-Before\n+After\n");
  });

  it.each([
    [
      "a file over a limit",
      { "z@v1.md": `Z\n<!-- user -->\n${"x".repeat(10_241)}` },
      2,
      /z@v1\.md:3: .*limit is 10,240/,
    ],
    ["a deleted prompt's number", { "gone@v1.md": "Other" }, 1, /gone@v1\.md:1: .*Use v2/],
    [
      "too many prompts",
      Object.fromEntries(Array.from({ length: 100 }, (_, n) => [`p${n}@v1.md`, "P"])),
      2,
      /adds 101/,
    ],
  ])("finds %s before it stores any", async (_, files, status, message) => {
    const { client, run } = await team({ "a@v1.md": "Fine", ...files });
    await client.prompts.delete((await client.prompts.create({ name: "gone", system: "Old" })).id);
    expect(await run("push")).toMatchObject({ status, stderr: expect.stringMatching(message) });
    expect((await client.prompts.list()).data).toEqual([]);
  });
});

describe("pull", () => {
  it("then push changes nothing, for any name and any text, and gives another account the same references", async () => {
    const { client, run, json, cwd } = await team();
    const names = [
      "Summary",
      "summary",
      "a/b\\c",
      "../up",
      "CON",
      ".hidden",
      "é",
      "e\u0301",
      "x@v1",
      "x",
      "合同 🙂",
      "a\nb",
      "a\0b",
      "__proto__",
      "😀".repeat(40),
      "-r",
    ];
    const texts = [
      "One\r\nTwo {{a}}",
      "---\n{# x #} {% y %}",
      "A\n<!-- user -->\nB",
      "“Quoted”\u0085\u2028\0.",
    ];
    for (const [n, name] of names.entries()) {
      await client.prompts.create({ name, system: texts[n % 4], template: texts[(n + 1) % 4] });
    }
    const [base, lost, renamed] = await Promise.all(
      ["base", "lost", "renamed"].map((name) =>
        client.prompts.create({ name, system: `Text of ${name}\r\nEnd` }),
      ),
    );
    await client.prompts.create({ name: base.ref, system: "Named like a pin" });
    await client.prompts.update(lost.id, { includes: ["base"] });
    await client.prompts.create({ name: "user", includes: ["lost", "renamed", base.ref], template: "Hi" });
    await client.prompts.delete(lost.id);
    await client.prompts.update(renamed.id, { name: "lost" });

    const pulled = await json("pull");
    const log = await promptLog(client);
    const [pushed, diff, again] = await Promise.all([json("push"), run("diff"), json("pull")]);
    expect([pulled.status, pushed.status, diff.status, readdirSync(cwd)]).toEqual([0, 0, 0, ["prompts"]]);
    expect([...pushed.versions, ...again.versions].map(({ status }) => status)).toEqual(
      Array(2 * (names.length + 4)).fill("unchanged"),
    );
    expect(await promptLog(client)).toEqual(log);

    const other = await team();
    expect((await other.run(["push", "--prompts", join(cwd, "prompts")])).status).toBe(0);
    for (const { ref } of pulled.versions) {
      const [here, there] = await Promise.all(
        [client, other.client].map((each) => each.prompts.resolve(ref)),
      );
      expect(there.hash).toBe(here.hash);
    }
  });

  it("keeps a local edit, and a file's own comments, unless forced", async () => {
    const commented = "---\n# Keep me\nincludes: a\n---\nB\r\n";
    const { run, write, read } = await team({ "a@v1.md": "A", "b@v01.md": commented, "c@v1.md": "C" });
    await run("push");
    write("a@v1.md", "Edited");
    write("c@v1.md", "{{ broken");
    expect([(await run("pull")).status, read("a@v1.md"), read("c@v1.md")]).toEqual([
      1,
      "Edited",
      "{{ broken",
    ]);
    expect((await run("pull --force")).status).toBe(0);
    expect(["a@v1.md", "b@v01.md", "c@v1.md"].map(read)).toEqual(["A\n", commented, "C\n"]);
  });
});

describe("check", () => {
  it("reports every file's faults at their lines, with no key and no server", async () => {
    const { json } = project({
      "broken@v1.md": "Fine\n{% if %}",
      "constant@v1.md": `---\nconstant: brand\n---\n{{ brand }}\n${RULES}`,
      "long@v1.md": `---\nmaxTokens: 9000000\n---\n${RULES}`,
      "schema@v1.md": `---\noutput:\n  schema: {type: thing}\n---\n${RULES}`,
      "short@v1.md": "Brief.",
      "variable@v1.md": `---\neffort: low\n---\nHello.\n{{ day }}\n${RULES}`,
    });
    const { status, findings } = await json("check");
    expect([
      status,
      ...findings.map(({ file, line, severity, code }) => `${file}:${line} ${severity} ${code}`),
    ]).toEqual([
      1,
      "prompts/broken@v1.md:2 error file_invalid",
      "prompts/long@v1.md:2 error max_tokens_too_high",
      "prompts/schema@v1.md:3 error schema_invalid",
      "prompts/short@v1.md:1 warning prefix_below_minimum",
      "prompts/variable@v1.md:5 error variable_in_system",
    ]);
  });

  it("passes on warnings unless strict, and cannot run on an empty folder or an unknown name", async () => {
    const { run } = project({ "short@v1.md": "Brief." });
    const runs = [run("check"), run("check --strict"), run("check other"), project().run("check")];
    expect((await Promise.all(runs)).map(({ status }) => status)).toEqual([0, 1, 2, 2]);
  });

  it("locks the signatures that runs report, and fails on drift", async () => {
    const { client, run, json, read, write, path } = await team({
      "base@v1.md": "Be brief.",
      "plain@v1.md":
        "---\nincludes: base\noutput:\n  schema: {type: object, properties: {a: {type: string}}}\n---\nRead.\n<!-- user -->\n{{ x }}",
      "wary@v1.md": "---\nuntrusted: x\n---\n<!-- user -->\n{{ x }}",
    });
    await Promise.all([run("push"), run("check --update")]);
    const text = read("preamble.lock.json");
    for (const promptId of ["plain@v1", "wary@v1"]) {
      const signed = async (documents) =>
        (await client.generate({ promptId, variables: { x: "y" }, documents })).prefixSignature;
      expect(JSON.parse(text).prompts[promptId]).toMatchObject({
        prefixSignature: await signed(),
        prefixSignatureWithDocuments: await signed([{ text: "A page" }]),
      });
    }
    write("base@v1.md", "\uFEFFBe brief.\r\n");
    expect([
      (await run("check")).status,
      (await run("check --update")).status,
      read("preamble.lock.json"),
    ]).toEqual([0, 0, text]);

    write("base@v2.md", "Be briefer.");
    rmSync(path("wary@v1.md"));
    const { status, findings } = await json("check");
    expect([
      status,
      ...findings.filter(({ code }) => code === "lock_drift").map(({ message }) => message),
    ]).toEqual([
      1,
      expect.stringMatching(/^base@v2 is not in the lock/),
      expect.stringMatching(/^plain@v1 differs.*fingerprint.*prefixSignature.*start cold/),
      expect.stringMatching(/^wary@v1 is in the lock file, and has no file/),
    ]);
  });
});

describe("export and import", () => {
  it("give an empty deployment the same references, fingerprints and transcripts", async () => {
    const { client, run, cwd } = await team({ "a@v1.md": "One", "a@v2.md": "Two" });
    await run("push");
    await run("promote a@v1");
    const first = await client.chat({ promptId: "a", message: "Hello\u2028there" });
    await first.result;
    const { sessionId } = first;
    await (await client.chat({ sessionId, message: "Again" })).result;
    await run("export backup.jsonl");
    const file = join(cwd, "backup.jsonl");
    const text = readFileSync(file, "utf8");
    expect(statSync(file).mode & 0o077).toBe(0);
    expect((await run(`export backup.jsonl --url ${server.url}/elsewhere`)).status).toBe(2);
    expect([readFileSync(file, "utf8"), readdirSync(cwd)]).toEqual([text, ["backup.jsonl", "prompts"]]);

    const empty = await startServer();
    try {
      const { key } = await empty.client.keys.create({ name: "Restore", scopes: ["write"] });
      const there = project(
        { cut: text.slice(0, text.lastIndexOf("{")) },
        { PREAMBLE_URL: empty.url, PREAMBLE_API_KEY: key },
      );
      expect(await there.run("import prompts/cut")).toMatchObject({
        status: 2,
        stderr: expect.stringContaining("before the end"),
      });
      expect((await there.run(["import", file])).stdout).toBe(
        "7 records imported, 0 already there, 0 skipped.\n",
      );
      for (const ref of ["a", "a@v2"])
        expect(await empty.client.prompts.resolve(ref)).toEqual(await client.prompts.resolve(ref));
      const transcript = await client.sessions.transcript(sessionId);
      expect(transcript).toHaveLength(4);
      expect(JSON.stringify(await empty.client.sessions.transcript(sessionId))).toBe(
        JSON.stringify(transcript),
      );
    } finally {
      await empty.close();
    }
  });
});
