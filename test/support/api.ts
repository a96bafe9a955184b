import { Preamble } from "../../src/client/index.ts";

export const ADMIN_KEY = "test-admin-key";
export const PROVIDER_KEY = "sk-ant-test-provider-key";

/** The variables of a Worker that calls this served simulator. */
export function secretsFor(provider) {
  return { PREAMBLE_ADMIN_KEY: ADMIN_KEY, ANTHROPIC_API_KEY: PROVIDER_KEY, ANTHROPIC_BASE_URL: provider.url };
}

/** Two ways to call a deployment: the typed client, and raw requests for what the client would not send. */
export function callers(baseUrl, fetch) {
  const clientFor = (apiKey) => new Preamble({ apiKey, baseUrl, fetch });

  function send(method, path, body, { key = ADMIN_KEY, headers = {}, ...init } = {}) {
    return fetch(`${baseUrl}${path}`, {
      method,
      headers: {
        ...(key ? { authorization: `Bearer ${key}` } : {}),
        ...(body === undefined ? {} : { "content-type": "application/json" }),
        ...headers,
      },
      body: typeof body === "string" ? body : JSON.stringify(body),
      ...init,
    });
  }

  return {
    url: baseUrl,
    client: clientFor(ADMIN_KEY),
    clientFor,
    send,
    /** Like `send`, with the JSON body read. */
    async call(method, path, body, options = {}) {
      const headers = { accept: "application/json", ...options.headers };
      const response = await send(method, path, body, { ...options, headers });
      const text = await response.text();
      return {
        status: response.status,
        headers: response.headers,
        body: text ? JSON.parse(text) : undefined,
      };
    },
    /** An empty account with a key of its own, so that tests which share a server do not meet. */
    async newAccount(scopes = ["run", "read", "write"]) {
      const admin = clientFor(ADMIN_KEY);
      const { id } = await admin.accounts.create({ name: "Test" });
      const { key, id: keyId } = await admin.keys.create({ name: "Test", accountId: id, scopes });
      return { id, key, keyId, client: clientFor(key) };
    },
  };
}
