// The least that a Worker can do: it reads the caller's request, adds the key, and pipes the answer back unread.
export default {
  async fetch(request, env) {
    return fetch(`${env.ANTHROPIC_BASE_URL}/v1/messages`, {
      method: "POST",
      headers: { "content-type": "application/json", "x-api-key": env.ANTHROPIC_API_KEY },
      body: JSON.stringify(await request.json()),
    });
  },
};
