// `npm run deploy`: from a login to a working deployment. Run it again to upgrade; it never replaces a secret.
import { resolve } from "node:path";
import { Command, Option } from "commander";
import { build, deploy } from "./deploy.ts";
import { setRegion } from "./placement.ts";

const CONFIG = resolve("wrangler.toml");

const { dryRun, region } = new Command("npm run deploy --")
  .option("--dry-run", "build the Worker and check its configuration, without an account")
  .addOption(
    new Option(
      "--region <region>",
      "run the Worker near a cloud region, such as aws:us-east-1, from now on",
    ).conflicts("dryRun"),
  )
  .parse()
  .opts<{ dryRun?: boolean; region?: string }>();

if (region !== undefined) setRegion(CONFIG, region);
if (dryRun) console.log(build());
else await deploy(CONFIG);
