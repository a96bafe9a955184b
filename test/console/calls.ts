const HELLO = {
  model: "claude-sonnet-5-6",
  max_tokens: 100,
  messages: [{ role: "user", content: "Hello?" }],
};

async function post(server, key, path, body, headers = {}) {
  return server.call("POST", path, body, { key, headers: { "anthropic-version": "2026-10-21", ...headers } });
}

/** A call to the Messages API, as an app makes it. Returns the id of its run. */
export async function sendMessage(server, key, headers, fields = {}) {
  return (await post(server, key, "/v1/messages", { ...HELLO, ...fields }, headers)).headers.get(
    "x-ba-turn-id",
  );
}

export async function createBatch(server, key, ids) {
  const requests = ids.map((custom_id) => ({ custom_id, params: HELLO }));
  return (await post(server, key, "/v1/messages/batches", { requests })).body;
}
