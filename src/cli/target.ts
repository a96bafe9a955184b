import { localTarget } from "../eval/local-target.ts";
import type { Target } from "../eval/target.ts";
import { badInput } from "../eval/text-file.ts";
import { PromptRegistry } from "../library/registry.ts";
import type { ProviderOptions } from "../provider/anthropic.ts";
import type { TargetOptions } from "./options.ts";
import { readSettings, type Settings } from "./settings.ts";

/** A run of many calls is expected to meet rate limits, and has time to wait them out. */
const PATIENT = { maxRetries: 4, maxWaitMs: 60_000 };

export async function openTarget({ prompts, url, live }: TargetOptions): Promise<Target> {
  const target = localTarget(new PromptRegistry(prompts), await providerOptions(await readSettings()));
  if (live && target.simulated) {
    throw badInput(
      `--live needs a model, and ${url ? "the deployment has no" : "there is no"} ANTHROPIC_API_KEY.`,
    );
  }
  return target;
}

async function providerOptions(settings: Settings): Promise<ProviderOptions> {
  const { ANTHROPIC_API_KEY: apiKey, ANTHROPIC_BASE_URL: baseUrl } = settings;
  if (apiKey) return { apiKey, baseUrl, ...PATIENT };
  const { Simulator } = await import("../simulator/index.ts");
  return { apiKey: "simulator", simulated: true, fetch: new Simulator({ logLimit: 0 }).fetch };
}
