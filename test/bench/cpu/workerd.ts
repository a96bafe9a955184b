import { readdirSync, readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";
import { newMiniflare, startMiniflare } from "../../support/miniflare.ts";

/** A rival, built with the settings that wrangler uses for a minified Worker. */
export async function bundle(options) {
  const { outputFiles } = await build({
    bundle: true,
    minify: true,
    keepNames: true,
    write: false,
    format: "esm",
    conditions: ["workerd", "worker", "browser"],
    external: ["cloudflare:*", "node:*"],
    ...options,
  });
  return [{ type: "ESModule", path: "worker.js", contents: outputFiles[0].text }];
}

export function rival(name: string) {
  return bundle({ entryPoints: [fileURLToPath(new URL(`rivals/${name}.ts`, import.meta.url))] });
}

function runningWorkerds(): string[] {
  return readFileSync(`/proc/self/task/${process.pid}/children`, "utf8")
    .split(" ")
    .filter((pid) => pid && readFileSync(`/proc/${pid}/comm`, "utf8").startsWith("workerd"));
}

/** What all of a process's threads have used so far, the garbage collector's and the compiler's too. */
function cpuMsOf(pid: string): number {
  const nanoseconds = readdirSync(`/proc/${pid}/task`).map((thread) =>
    Number.parseInt(readFileSync(`/proc/${pid}/task/${thread}/schedstat`, "utf8"), 10),
  );
  return nanoseconds.reduce((sum, one) => sum + one) / 1e6;
}

export function workerdCpuMs(): number {
  return runningWorkerds().reduce((sum, pid) => sum + cpuMsOf(pid), 0);
}

/** Starts a Worker in a workerd process of its own. Start one at a time, so that the new process is known. */
export async function startWorkerd(modules, bindings) {
  const before = runningWorkerds();
  const runtime = newMiniflare(modules, bindings, { direct: true });
  const url = (await runtime.unsafeGetDirectURL()).origin;
  const pid = runningWorkerds().find((running) => !before.includes(running));
  return { url, pid, cpuMs: () => cpuMsOf(pid), stop: () => runtime.dispose() };
}

/** The same for a Worker that has stores. They get a second process, and answer after `storageMs`. */
export async function startWithStores(modules, bindings, storageMs: number) {
  const behind = (name: string) => {
    const contents = readFileSync(new URL(`stores/${name}`, import.meta.url), "utf8");
    return [{ type: "ESModule", path: name, contents }, ...modules];
  };
  const stores = await startMiniflare(behind("serve.js"), { ...bindings, STORAGE_MS: storageMs });
  const worker = await startWorkerd(behind("connect.js"), { ...bindings, STORES_URL: stores.url });
  return { ...worker, DB: stores.DB, stop: () => Promise.all([worker.stop(), stores.runtime.dispose()]) };
}

/** From the start of the process until it listens, which is after the Worker's top level has run. */
export async function cpuMsToStart(modules): Promise<number> {
  const before = runningWorkerds();
  const runtime = newMiniflare(modules, {});
  try {
    await runtime.ready;
    return cpuMsOf(runningWorkerds().find((running) => !before.includes(running)));
  } finally {
    await runtime.dispose();
  }
}
