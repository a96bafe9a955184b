import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { unstable_readConfig } from "wrangler";
import { project } from "../eval/project.ts";
import { preamble, ROOT } from "./preamble.ts";

it("gives a project every binding of the package, under its own name, and keeps what was there", async () => {
  const manifest = { license: "MIT", dependencies: { "preamble-edge": "1.2.3" } };
  const { folder } = project({ "My App/package.json": JSON.stringify(manifest), "My App/.gitignore": "tmp" });
  const cwd = join(folder, "My App");
  expect((await preamble(["init", "--no-install"], { cwd })).status).toBe(0);
  const [ours, theirs] = [ROOT, cwd].map((root) =>
    unstable_readConfig({ config: join(root, "wrangler.toml") }),
  );
  for (const key of ["durable_objects", "exports", "kv_namespaces", "triggers", "compatibility_date"])
    expect(theirs[key]).toEqual(ours[key]);
  expect(JSON.stringify(theirs.queues)).toBe(JSON.stringify(ours.queues).replaceAll("preamble-", "my-app-"));
  expect(theirs).toMatchObject({
    name: "my-app",
    main: join(cwd, "worker.ts"),
    build: { command: undefined },
  });
  expect(JSON.parse(readFileSync(join(cwd, "package.json"), "utf8"))).toMatchObject(manifest);
  expect(readFileSync(join(cwd, ".gitignore"), "utf8")).toMatch(/^tmp\n.*\.dev\.vars/s);
});

it.each([{ "worker.ts": "" }, { "package.json": '{"scripts": {"start": "mine"}}' }])(
  "writes nothing over %j",
  async (files) => {
    const { folder: cwd } = project(files);
    expect(await preamble(["init", "--no-install"], { cwd })).toMatchObject({
      status: 2,
      stderr: expect.stringContaining("nothing was written"),
    });
    expect(existsSync(join(cwd, "wrangler.toml"))).toBe(false);
  },
);
