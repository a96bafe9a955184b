import pMap from "p-map";
import type { Preamble, Prompt, PromptVersion } from "../../client/index.ts";
import { CONCURRENCY } from "../deployment.ts";

/** A stored prompt, with its versions by number, oldest first. */
export interface Stored {
  prompt: Prompt;
  versions: Map<number, PromptVersion>;
}

async function collect<Item>(items: AsyncIterable<Item>): Promise<Item[]> {
  const all: Item[] = [];
  for await (const item of items) all.push(item);
  return all;
}

/** In order of name. Without `names`, every prompt of the account. */
export async function listPrompts(client: Preamble, names?: Set<string>): Promise<Prompt[]> {
  const prompts = (await collect(client.prompts.list({ userId: "" }))).filter(
    ({ name }) => names?.has(name) ?? true,
  );
  return prompts.sort((a, b) => (a.name < b.name ? -1 : 1));
}

export async function readStored(client: Preamble, names?: Set<string>): Promise<Map<string, Stored>> {
  const entries = await pMap(
    await listPrompts(client, names),
    async (prompt): Promise<[string, Stored]> => {
      const versions = await collect(client.prompts.versions.list(prompt.id, { limit: 100 }));
      return [
        prompt.name,
        { prompt, versions: new Map(versions.reverse().map((each) => [each.version, each])) },
      ];
    },
    { concurrency: CONCURRENCY },
  );
  return new Map(entries);
}

/** Before a prompt was renamed, `name@vN` may have meant another's text. Such a version has no file. */
export function versionsByName({ prompt, versions }: Stored): PromptVersion[] {
  return [...versions.values()].filter(({ version }) => version > prompt.nameFloor);
}
