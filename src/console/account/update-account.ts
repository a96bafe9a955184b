import type { Preamble } from "../../client/index.ts";
import { showSecret } from "../ui/secret-dialog.tsx";

type Update = Preamble["accounts"]["updateOwn"];

let latest: Promise<unknown> | undefined;

/**
 * Shows the webhook's secret if the change makes a new one. Each waits for the one before, so the last shown is live.
 * `change` is called when its turn has come.
 */
export function updateAccount(
  client: Preamble,
  change: () => Promise<Parameters<Update>[0]>,
): ReturnType<Update> {
  const turn = Promise.allSettled([latest]).then(async () => {
    const updated = await client.accounts.updateOwn(await change());
    if (updated.webhookSecret) showSecret("The webhook's signing secret", updated.webhookSecret);
    return updated;
  });
  latest = turn;
  return turn;
}
