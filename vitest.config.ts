import { fileURLToPath } from "node:url";
import { defineConfig } from "vitest/config";

// Every test file and every run of the command is a new process, which would compile the same modules again.
process.env.NODE_COMPILE_CACHE ??= fileURLToPath(new URL("node_modules/.cache/node", import.meta.url));

export default defineConfig({
  test: {
    include: ["test/**/*.test.ts"],
    // Node 22 warns of node:sqlite once for each file.
    execArgv: ["--disable-warning=ExperimentalWarning"],
    // An SDK that a test gives no address must never reach the real provider.
    env: { ANTHROPIC_BASE_URL: "http://127.0.0.1:9" },
    // By default a machine with two cores gets one worker, though most files wait on workerd or a browser.
    maxWorkers: "100%",
    // Many tests make the Worker fail on purpose, and it logs each time.
    silent: "passed-only",
    // End-to-end files start workerd, which is slow on a busy machine. No test asserts on time.
    testTimeout: 60_000,
    hookTimeout: 120_000,
    // wrangler reports on the console's `_headers` at every start.
    onConsoleLog: (log) => !log.includes("valid header rule"),
  },
});
