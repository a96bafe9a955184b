import { expect, it } from "vitest";
import { Preamble, PreambleError } from "../../src/client/index.ts";

function answering(respond) {
  const requests = [];
  const fetch = async (url, init) => {
    requests.push(new Request(url, init));
    return respond(requests.at(-1));
  };
  return { requests, client: new Preamble({ apiKey: "k", baseUrl: "http://preamble.test//", fetch }) };
}

it("throws a typed error with the envelope's fields and the request id", async () => {
  const error = { code: "not_found", message: "Gone.", param: "/x" };
  const { client } = answering(() =>
    Response.json({ error }, { status: 404, headers: { "x-request-id": "req_1" } }),
  );
  const thrown = await client.prompts.get("a").catch((reason) => reason);
  expect(thrown).toBeInstanceOf(PreambleError);
  expect(thrown).toMatchObject({ ...error, status: 404, requestId: "req_1", retryable: false });
});

it.each([
  ["invalid_response", () => new Response("<html>Bad gateway</html>", { status: 502 })],
  ["invalid_response", () => new Response("<html>Someone else's page</html>")],
  ["network_error", () => Promise.reject(new TypeError("fetch failed"))],
])("raises %s itself (%#)", async (code, respond) => {
  await expect(answering(respond).client.prompts.list()).rejects.toMatchObject({ code });
});

it("reports an abort as an abort", async () => {
  const { client } = answering((request) => request.signal.throwIfAborted());
  await expect(client.generate({ prompt: "Hi", signal: AbortSignal.abort() })).rejects.toMatchObject({
    code: "request_aborted",
  });
});

it("does not take a stream that ends early for an answer", async () => {
  const { client } = answering(() => new Response('data: {"type":"text-delta","delta":"half"}\n\n'));
  await expect((await client.completion({ prompt: "Hi" })).text).rejects.toMatchObject({
    code: "stream_error",
  });
});

it("echoes the highest revision that it or a user's client has seen", async () => {
  const revisions = ["7", "5", "5"];
  const { client, requests } = answering(() =>
    Response.json({}, { headers: { "preamble-revision": revisions.shift() } }),
  );
  await client.forUser("ann").models();
  await client.models();
  await client.models();
  expect(requests.map(({ headers }) => headers.get("preamble-revision"))).toEqual([null, "7", "7"]);
});

it("keeps an id inside its own path segment", async () => {
  const { client, requests } = answering(() => Response.json({}));
  await client.prompts.get("../keys?x#y");
  expect(requests[0].url).toBe("http://preamble.test/v1/prompts/..%2Fkeys%3Fx%23y");
  expect(() => client.prompts.get("..")).toThrow("not an id");
});
