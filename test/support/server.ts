import { fileURLToPath } from "node:url";
import { createTestHarness } from "wrangler";
import { Simulator } from "../../src/simulator/index.ts";
import { serveSimulator } from "../../src/simulator/server.ts";
import { callers, secretsFor } from "./api.ts";

// Tests use no network, also when they are started without the launcher.
process.env.CLOUDFLARE_CF_FETCH_ENABLED = "false";
process.env.WRANGLER_SEND_METRICS = "false";

/** The real Worker from wrangler.toml, in workerd on miniflare, with real D1 and KV and the simulator. */
export async function startServer({ vars = {}, simulator = new Simulator() } = {}) {
  const provider = await serveSimulator(simulator);
  const harness = createTestHarness({
    workers: [
      {
        configPath: fileURLToPath(new URL("../../wrangler.toml", import.meta.url)),
        // Secrets beat a developer's own .dev.vars, which may hold a real provider key.
        secrets: {
          ...secretsFor(provider),
          PREAMBLE_SIMULATED: "true",
          PREAMBLE_PROVIDER_MAX_WAIT_MS: "10",
          ...vars,
        },
      },
    ],
  });
  const { url } = await harness.listen();
  const worker = harness.getWorker();
  await worker.applyD1Migrations("DB");
  return {
    ...callers(url.origin, fetch),
    simulator,
    worker,
    env: await worker.getEnv(),
    async close() {
      await harness.close();
      await provider.close();
    },
  };
}
