import { setTimeout as sleep } from "node:timers/promises";
import { stop } from "../commands.ts";

/** A new workers.dev address or certificate can take a minute or two to answer. */
const TRIES = 40;
const PAUSE_MS = 3000;
const TIMEOUT_MS = 10_000;

/** `targets` is wrangler's list of what calls the Worker: addresses, routes, schedules and queues. */
export async function checkHealth(targets: string[]): Promise<void> {
  const url = targets.map(addressOf).find(Boolean);
  if (!url) return console.log("Deployed. The Worker has no address of its own, so no request was made.");

  for (let tried = 1; ; tried++) {
    const fault = await faultAt(`${url}/healthz`);
    if (!fault) return console.log(`Preamble is answering at ${url}`);
    if (tried === TRIES) stop(`The Worker was deployed, but ${url}/healthz ${fault}`);
    if (tried === 1) console.log(`Waiting for ${url} to answer.`);
    await sleep(PAUSE_MS);
  }
}

function addressOf(target: string): string | undefined {
  if (/^https?:\/\//.test(target)) return target;
  const host = /^([\w.-]+)(?: \(custom domain|\/\*(?: |$))/.exec(target)?.[1];
  return host && `https://${host}`;
}

async function faultAt(url: string): Promise<string | undefined> {
  try {
    // Not followed: a sign-in page in front of the Worker would answer 200.
    const response = await fetch(url, { redirect: "manual", signal: AbortSignal.timeout(TIMEOUT_MS) });
    const body = await response.text();
    return response.ok ? undefined : `answers ${response.status}: ${body.slice(0, 1000)}`;
  } catch (error) {
    return `cannot be reached: ${error}`;
  }
}
