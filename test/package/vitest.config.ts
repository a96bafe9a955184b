import { defineConfig } from "vitest/config";

// Apart from `npm test`, because installing needs the registry and takes minutes.
export default defineConfig({
  test: { include: ["test/package/*.install.ts"], testTimeout: 300_000, hookTimeout: 900_000 },
});
