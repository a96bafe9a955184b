import { appendFileSync, readFileSync } from "node:fs";
import { DatabaseSync } from "node:sqlite";

/**
 * An account as wrangler's commands see it, after wrangler's source. `fails` and `declines` name the commands that
 * fail, and those whose question is answered with no, after which wrangler exits with success.
 */
export function cloudflareAccount({ url, queuesNeeded, ...given }) {
  const account = {
    loggedIn: true,
    database: undefined,
    queues: [],
    secrets: {},
    fails: /^$/,
    declines: /^$/,
    targets: ["schedule: * * * * *", url],
    /** The migrations that the database had each time that code went live. */
    deploys: [],
    ...given,
    migrations: () =>
      account.database
        .prepare("SELECT name FROM d1_migrations ORDER BY id")
        .all()
        .map(({ name }) => name),
    run(args, options = {}) {
      const line = args.join(" ");
      try {
        if (account.fails.test(line)) throw new Error("The API answered 500.");
        if (!account.loggedIn && !/^login|--dry-run/.test(line)) throw new Error("Not logged in.");
        const printed = account.declines.test(line) ? undefined : answer(line, args.at(-1), options);
        return { ok: true, stdout: JSON.stringify(printed) ?? "", stderr: "" };
      } catch (error) {
        return { ok: false, stdout: "", stderr: error.message };
      }
    },
  };

  const commands = {
    "deploy --dry-run": () => {},
    whoami: () => {},
    login: () => (account.loggedIn = true),
    "d1 list --json": () => [{ name: "another" }, ...(account.database ? [{ name: "preamble" }] : [])],
    "d1 create preamble"() {
      if (account.database) throw new Error("A database with that name already exists");
      account.database = new DatabaseSync(":memory:");
    },
    // The query endpoint at its worst: it splits at every semicolon.
    "d1 execute DB --remote --json --command": (sql) =>
      sql.split(";").map((part) => ({ results: account.database.prepare(part).all() })),
    "d1 execute DB --remote --file"(file) {
      try {
        account.database.exec(`BEGIN; ${readFileSync(file, "utf8")}; COMMIT`);
      } catch (error) {
        account.database.exec("ROLLBACK");
        throw error;
      }
    },
    "queues info"(name) {
      if (!account.queues.includes(name)) throw new Error(`Queue "${name}" does not exist.`);
    },
    "queues create"(name) {
      if (account.queues.includes(name)) throw new Error("The name is taken.");
      account.queues.push(name);
    },
    deploy(_, { env }) {
      for (const name of queuesNeeded) commands["queues info"](name);
      account.deploys.push(account.migrations());
      const entries = [
        { type: "wrangler-session" },
        { type: "deploy", version_id: "1", targets: account.targets },
      ];
      for (const entry of entries)
        appendFileSync(env.WRANGLER_OUTPUT_FILE_PATH, `${JSON.stringify(entry)}\n`);
    },
    "secret list": () => Object.keys(account.secrets).map((name) => ({ name })),
    "secret put": (name, { input }) => (account.secrets[name] = input),
  };

  function answer(line, lastArgument, options) {
    const command = Object.keys(commands).find((start) => line.startsWith(start));
    if (!command) throw new Error(`Unknown command: ${line}`);
    return commands[command](lastArgument, options);
  }
  return account;
}
