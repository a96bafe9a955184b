import { LOCAL_URL } from "../client/http.ts";
import { Preamble } from "../client/index.ts";
import { badInput } from "../eval/bad-input.ts";
import { readSettings } from "./settings.ts";

/** How many requests a command has open at once. */
export const CONCURRENCY = 4;

const LOOPBACK = new Set(["127.0.0.1", "localhost", "[::1]"]);

export async function connect(url?: string | true): Promise<Preamble> {
  return new Preamble(await addressOf(url));
}

/** Without a `url`, it takes `PREAMBLE_URL`, and then the address that `npm start` uses. */
export async function addressOf(url?: string | true): Promise<{ apiKey: string; baseUrl: string }> {
  const settings = await readSettings();
  const baseUrl = typeof url === "string" ? url : settings.PREAMBLE_URL;
  if (baseUrl !== undefined && !(/^https?:\/\//i.test(baseUrl) && URL.canParse(baseUrl))) {
    throw badInput(`"${baseUrl}" is not a deployment's address. Write it as https://preamble.example.com.`);
  }
  // The admin key in .dev.vars is for the local server, and is never sent to another host.
  const isLocal = baseUrl === undefined || LOOPBACK.has(new URL(baseUrl).hostname);
  const apiKey = settings.PREAMBLE_API_KEY ?? (isLocal ? settings.PREAMBLE_ADMIN_KEY : undefined);
  if (!apiKey)
    throw badInput("A deployment needs a key. Set PREAMBLE_API_KEY in the environment or .dev.vars.");
  return { apiKey, baseUrl: baseUrl ?? LOCAL_URL };
}
