import { createHash } from "node:crypto";
import { ADMIN_KEY, callers, PROVIDER_KEY } from "../../support/api.ts";
import { productionBundle } from "../../support/miniflare.ts";
import { portkeyBundle } from "./portkey.ts";
import { rival, startWithStores, startWorkerd } from "./workerd.ts";
import { CONVERSATION, DOCUMENT, PROMPT, REQUEST, type Workload } from "./workloads.ts";

export interface Contender {
  request(workload: Workload, ticket: string): { url: string; headers?: object; body: object };
  /** The answer's text, from the whole response. */
  read(body: string, workload: Workload): string;
  /** Absent for the provider itself. */
  worker?: Awaited<ReturnType<typeof startWorkerd | typeof startWithStores>>;
  /** Where it logs each call. */
  table?: string;
}

function storedPromptCall({ document }: Workload, ticket: string) {
  const documents = document ? [{ text: ticket + DOCUMENT }] : undefined;
  return { promptId: PROMPT.name, variables: { request: ticket + REQUEST }, documents };
}

/** The same text as a whole Messages request, for a Worker that stores no prompt. */
function messagesCall(workload: Workload, ticket: string) {
  const { variables, documents = [] } = storedPromptCall(workload, ticket);
  const input = { text: PROMPT.template.replace("{{request}}", variables.request) };
  const content = [...documents, input].map(({ text }) => ({ type: "text", text }));
  const { model, system } = PROMPT;
  const messages = [...(workload.conversation ? CONVERSATION : []), { role: "user", content }];
  return { model, max_tokens: 1024, system, messages, stream: workload.stream };
}

function readMessage(body: string, { stream }: Workload): string {
  if (!stream) return JSON.parse(body).content[0].text;
  return [...body.matchAll(/^data: (.+)$/gm)].map(([, data]) => JSON.parse(data).delta?.text ?? "").join("");
}

function readText(body: string, { stream }: Workload): string {
  return stream ? body : JSON.parse(body).text;
}

function proxy(url: string, headers = {}): Contender {
  return {
    request: (workload, ticket) => ({ url, headers, body: messagesCall(workload, ticket) }),
    read: readMessage,
  };
}

const secretsFor = (provider: string) => ({ ANTHROPIC_API_KEY: PROVIDER_KEY, ANTHROPIC_BASE_URL: provider });

export const CONTENDERS: Record<string, (provider: string, storageMs?: number) => Promise<Contender>> = {
  direct: async (provider) => proxy(provider),

  async preamble(provider, storageMs = 0) {
    const { modules } = await productionBundle();
    const secrets = { ...secretsFor(provider), PREAMBLE_ADMIN_KEY: ADMIN_KEY };
    const worker = await startWithStores(modules, secrets, storageMs);
    const { client } = callers(worker.url, fetch);
    await client.prompts.create(PROMPT);
    const { key } = await client.keys.create({
      name: "Bench",
      scopes: ["run", "messages"],
      requestsPerMinute: 1_000_000,
    });
    const generation = (workload, ticket) => ({
      url: `${worker.url}/v1/agents/default/generation`,
      headers: {
        authorization: `Bearer ${key}`,
        accept: workload.stream ? "text/plain" : "application/json",
      },
      body: storedPromptCall(workload, ticket),
    });
    const messages = proxy(`${worker.url}/v1/messages`, {
      "x-api-key": key,
      "anthropic-version": "2026-10-21",
    });
    const routeFor = (workload) => (workload.messages ? messages : { request: generation, read: readText });
    return {
      request: (workload, ticket) => routeFor(workload).request(workload, ticket),
      read: (body, workload) => routeFor(workload).read(body, workload),
      worker,
      table: "runs",
    };
  },

  async floor(provider) {
    const worker = await startWorkerd(await rival("floor"), secretsFor(provider));
    return { ...proxy(worker.url), worker };
  },

  async sdk(provider) {
    const worker = await startWorkerd(await rival("sdk"), secretsFor(provider));
    const read = (body, workload) => (workload.stream ? body : readMessage(body, workload));
    return { ...proxy(worker.url), read, worker };
  },

  async handBuilt(provider, storageMs = 0) {
    const worker = await startWithStores(await rival("hand-built"), secretsFor(provider), storageMs);
    const { DB } = worker;
    const key = "hand-built-key";
    await DB.batch([
      DB.prepare("CREATE TABLE api_keys (id INTEGER PRIMARY KEY, hash TEXT UNIQUE)"),
      DB.prepare("CREATE TABLE templates (name TEXT PRIMARY KEY, model, system, template)"),
      DB.prepare("CREATE TABLE log (key_id, prompt, input_tokens, output_tokens, started_at, duration_ms)"),
      DB.prepare("INSERT INTO api_keys (hash) VALUES (?)").bind(
        createHash("sha256").update(key).digest("hex"),
      ),
      DB.prepare("INSERT INTO templates VALUES (?, ?, ?, ?)").bind(...Object.values(PROMPT)),
    ]);
    const request = (workload, ticket) => ({
      url: worker.url,
      headers: { authorization: `Bearer ${key}` },
      body: { ...storedPromptCall(workload, ticket), stream: workload.stream },
    });
    return { request, read: readText, worker, table: "log" };
  },

  async portkey(provider) {
    const worker = await startWorkerd(await portkeyBundle(), {});
    const headers = {
      authorization: `Bearer ${PROVIDER_KEY}`,
      "x-portkey-provider": "anthropic",
      "x-portkey-custom-host": `${provider}/v1`,
    };
    return { ...proxy(`${worker.url}/v1/messages`, headers), worker };
  },
};
