import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, expect, it, onTestFinished, vi } from "vitest";
import { ROOT } from "../../scripts/root.ts";
import { Preamble } from "../../src/client/index.ts";

// Each of these characters means something to a shell or to an env file.
const KEY = `a$HOME'b"c#d\\n`;
const state = mkdtempSync(join(tmpdir(), "preamble state "));
afterAll(() => rmSync(state, { recursive: true }));

async function takePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  return { port: server.address().port, release: () => once(server.close(), "close") };
}

function start(port) {
  const args = [
    "scripts/launch.mjs",
    "node",
    "src/project/start.ts",
    "--prompts",
    "examples/contracts/prompts",
    "--port",
    port,
    "--state",
    state,
  ];
  const env = { ...process.env, PREAMBLE_ADMIN_KEY: KEY, ANTHROPIC_API_KEY: "" };
  const child = spawn(process.execPath, args, { cwd: ROOT, env, detached: true });
  const started = { child, output: "", isRunning: () => signalGroup(child, 0) };
  for (const stream of [child.stdout, child.stderr]) {
    stream.on("data", (text) => {
      started.output += text;
    });
  }
  onTestFinished(() => signalGroup(child, "SIGKILL"));
  return started;
}

function signalGroup(child, signal) {
  try {
    return process.kill(-child.pid, signal);
  } catch {
    return false;
  }
}

it("prints a curl line that works, stores the examples, and stops everything on Ctrl-C", async () => {
  const { port, release } = await takePort();
  await release();
  const started = start(port);
  await vi.waitFor(() => expect(started.output).toContain("export PREAMBLE_URL"), 100_000);
  expect(started.output).toMatch(/Provider +the simulator/);

  const [curl] = /curl .*/.exec(started.output);
  expect(execFileSync("sh", ["-c", `${curl} -s`], { encoding: "utf8" })).toMatch(/simulated/);
  const client = new Preamble({ apiKey: KEY, baseUrl: `http://127.0.0.1:${port}` });
  expect((await client.prompts.resolve("extract_contract")).version).toBe(2);

  signalGroup(started.child, "SIGINT");
  await vi.waitFor(() => expect(started.isRunning()).toBe(false), 30_000);
}, 150_000);

it("says so when the port is taken", async () => {
  const { port, release } = await takePort();
  const started = start(port);
  expect(await once(started.child, "close")).toEqual([2, null]);
  expect(started.output).toContain(`Port ${port} is not free`);
  await release();
});
