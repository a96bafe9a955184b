// Runs a command with everything it needs: a recent Node and the locked packages.
// Plain JavaScript, because it has to start on whichever Node the user has.
import { spawn, spawnSync } from "node:child_process";
import { existsSync, statSync } from "node:fs";
import { constants } from "node:os";
import { delimiter, join } from "node:path";
import { fileURLToPath } from "node:url";

const root = fileURLToPath(new URL("..", import.meta.url));
const shell = process.platform === "win32";
// Set-up talks on stderr, so that a command's own output can be piped.
const setUp = /** @type {const} */ ({ cwd: root, stdio: ["ignore", 2, 2], shell });

/** @param {string} message @returns {never} */
function stop(message) {
  console.error(message);
  process.exit(2);
}

/** @returns {string[]} folders to put on PATH so that `node` is 22.19 or newer */
function provideNode() {
  const [major = 0, minor = 0] = process.versions.node.split(".").map(Number);
  if (major > 22 || (major === 22 && minor >= 19)) return [];

  const home = join(root, ".node");
  const bin = shell ? home : join(home, "bin");
  const installed = () => existsSync(join(bin, shell ? "node.exe" : "node"));
  for (const conda of ["micromamba", "mamba", "conda"]) {
    if (installed()) break;
    spawnSync(
      conda,
      ["create", "-qy", "-p", home, "--override-channels", "-c", "conda-forge", "nodejs=24"],
      setUp,
    );
  }
  if (installed()) return [bin];
  return stop(
    `Preamble needs Node 22.19 or newer, and this is ${process.versions.node}. Install one (nvm reads .nvmrc), or put micromamba on PATH and this command will fetch Node into .node/.`,
  );
}

/** @param {NodeJS.ProcessEnv} env */
function providePackages(env) {
  /** @param {string} file */
  const changedAt = (file) => statSync(join(root, file), { throwIfNoEntry: false })?.mtimeMs ?? 0;
  if (changedAt("node_modules/.package-lock.json") >= changedAt("package-lock.json")) return;
  console.error("Installing packages…");
  const install = ["ci", "--include=dev", "--ignore-scripts", "--no-audit", "--no-fund", "--loglevel=error"];
  if (spawnSync("npm", install, { ...setUp, env }).status !== 0) stop("Could not install the packages.");
}

const env = {
  WRANGLER_SEND_METRICS: "false",
  WRANGLER_HIDE_BANNER: "true",
  CLOUDFLARE_CF_FETCH_ENABLED: "false",
  ...process.env,
  PATH: [...provideNode(), join(root, "node_modules", ".bin"), process.env.PATH].join(delimiter),
};
providePackages(env);

const [command = "node", ...args] = process.argv.slice(2);
const child = spawn(command, args, { env, stdio: "inherit", shell: shell && command !== "node" });
for (const signal of /** @type {const} */ (["SIGINT", "SIGTERM", "SIGHUP"])) {
  process.on(signal, () => child.kill(signal));
}
child.on("error", (error) => stop(`Could not run ${command}: ${error.message}`));
child.on("exit", (code, signal) => process.exit(signal ? 128 + constants.signals[signal] : (code ?? 1)));
