import { badInput } from "../../eval/bad-input.ts";
import { localTarget } from "../../eval/target/local.ts";
import { remoteTarget } from "../../eval/target/remote.ts";
import type { Target } from "../../eval/target/target.ts";
import { PromptRegistry } from "../../library/registry/registry.ts";
import type { ProviderOptions } from "../../provider/anthropic.ts";
import { catalogOf } from "../catalog.ts";
import { connect } from "../deployment.ts";
import type { TargetOptions } from "../options.ts";
import { readSettings, type Settings } from "../settings.ts";

/** A run of many calls is expected to meet rate limits, and has time to wait them out. */
const PATIENT_RETRIES = { maxRetries: 4, maxWaitMs: 60_000 };

export async function openTarget({ prompts, url, agent, live }: TargetOptions): Promise<Target> {
  if (agent !== undefined && url === undefined)
    throw badInput("Agents live on a deployment, so --agent needs --url.");
  const target =
    url === undefined ? await openFolder(prompts) : await remoteTarget(await connect(url), agent);
  if (live && target.simulated) {
    throw badInput(
      `--live needs a model, and ${url ? "the deployment has no" : "there is no"} ANTHROPIC_API_KEY.`,
    );
  }
  return target;
}

async function openFolder(folder: string): Promise<Target> {
  const settings = await readSettings();
  return localTarget(new PromptRegistry(folder), await providerOptions(settings), catalogOf(settings));
}

export async function providerOptions(settings: Settings): Promise<ProviderOptions> {
  const { ANTHROPIC_API_KEY: apiKey, ANTHROPIC_BASE_URL: baseUrl } = settings;
  if (apiKey) return { apiKey, baseUrl, workspaceId: settings.ANTHROPIC_WORKSPACE_ID, ...PATIENT_RETRIES };
  const { Simulator } = await import("../../simulator/index.ts");
  // The address is never dialled. It keeps the SDK from taking one from the environment.
  const { fetch } = new Simulator({ logLimit: 0 });
  return { apiKey: "simulator", baseUrl: "http://simulator.invalid", simulated: true, fetch };
}
