import { afterEach, beforeEach, expect, it, vi } from "vitest";
import { attempt, must } from "../../scripts/commands.ts";
import { deploy } from "../../scripts/deploy.ts";

// Nothing here may reach Cloudflare, so wrangler is a stand-in that keeps the commands it is given.
vi.mock("../../scripts/commands.ts", () => ({ WRANGLER: "wrangler", attempt: vi.fn(), must: vi.fn() }));

function cloudflare({ loggedIn, database, secrets }) {
  const done = [];
  attempt.mockImplementation(([, command]) => ({ ok: command === "whoami" ? loggedIn : database }));
  must.mockImplementation((_, [, ...args], options) => {
    if (args[1] === "list") return JSON.stringify(secrets.map((name) => ({ name })));
    done.push([...args, options.input].filter(Boolean).join(" "));
    return "";
  });
  return done;
}

beforeEach(() => {
  vi.stubEnv("ANTHROPIC_API_KEY", "sk-provider");
  vi.stubEnv("PREAMBLE_ADMIN_KEY", "local-key");
  vi.spyOn(console, "log").mockImplementation(() => {});
});
afterEach(() => {
  vi.unstubAllEnvs();
  vi.restoreAllMocks();
});

it("takes a new user from login to secrets, and shows an admin key that is not the local one", async () => {
  const done = cloudflare({ loggedIn: false, database: false, secrets: [] });
  await deploy();
  const [adminKey] = /pre_\w{40}/.exec(console.log.mock.calls.join());
  expect(done).toEqual([
    "login",
    "deploy",
    "d1 migrations apply DB --remote",
    `secret put PREAMBLE_ADMIN_KEY ${adminKey}`,
    "secret put ANTHROPIC_API_KEY sk-provider",
  ]);
});

it("upgrades the schema before the code, and replaces no secret", async () => {
  const done = cloudflare({
    loggedIn: true,
    database: true,
    secrets: ["PREAMBLE_ADMIN_KEY", "ANTHROPIC_API_KEY"],
  });
  await deploy();
  expect(done).toEqual(["d1 migrations apply DB --remote", "deploy"]);
});
