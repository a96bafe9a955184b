import pMap from "p-map";
import { describePosition } from "../../core/prompts/position.ts";
import { PRODUCTION } from "../../core/prompts/reference.ts";
import { badInput } from "../../eval/bad-input.ts";
import { columns } from "../../eval/format/terminal.ts";
import { CONCURRENCY, connect } from "../deployment.ts";
import type { DeploymentOptions } from "../options.ts";
import { print, printJson } from "../output.ts";
import { listPrompts } from "../sync/stored.ts";

export async function showLabels(names: string[], { url, json }: DeploymentOptions): Promise<void> {
  const client = await connect(url);
  const stored = await listPrompts(client, names.length > 0 ? new Set(names) : undefined);
  const stray = names.find((name) => !stored.some((prompt) => prompt.name === name));
  if (stray !== undefined) throw badInput(`The deployment has no prompt "${stray}".`);
  const prompts = await pMap(
    stored,
    async ({ id, name, version, labels }) => {
      return { name, newest: version, labels: labels.length > 0 ? (await client.labels.list(id)).data : [] };
    },
    { concurrency: CONCURRENCY },
  );
  if (json) return printJson({ prompts });
  const rows = prompts.flatMap(({ name, newest, labels }) => [
    ...labels.map((label) => [name, label.name, describePosition(label), `v${newest}`]),
    ...(labels.some((label) => label.name === PRODUCTION)
      ? []
      : [[name, "(bare name)", "the newest", `v${newest}`]]),
  ]);
  print(columns([["Prompt", "Label", "Points at", "Newest"], ...rows]));
}
