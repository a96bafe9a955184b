import { defineConfig } from "vitest/config";

// Apart from `npm test`, because installing needs the registry and takes minutes.
// Each install from git builds the package, and the test of `init` has two.
export default defineConfig({
  test: { include: ["test/package/*.install.ts"], testTimeout: 900_000, hookTimeout: 900_000 },
});
