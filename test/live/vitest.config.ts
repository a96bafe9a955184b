import { defineConfig } from "vitest/config";

if (!process.env.ANTHROPIC_API_KEY) {
  console.warn(
    "ANTHROPIC_API_KEY is not set, so no request was sent and nothing was checked against the real API.",
  );
}

export default defineConfig({
  test: { include: ["test/live/*.live.ts"], testTimeout: 120_000, maxConcurrency: 10 },
});
