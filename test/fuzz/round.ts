import { answerChecker } from "./check-answer.ts";
import { dice } from "./dice.ts";
import { Known } from "./generate.ts";
import { operationsOf, requestMaker } from "./requests.ts";
import { CONTRACT, JINJA_TEMPLATES, OUTPUTS, SAMPLES, SIMPLE_TEMPLATES, said } from "./samples.ts";
import { rowReader } from "./stored-rows.ts";

const RUN = "/v1/agents/{agentId}/generation";
const CHAT = "/v1/agents/{agentId}/sessions/{sessionId}";

/** An import keeps the records ahead of a conflict, and can be run again. */
const STOPS_PART_WAY = /"code":"import_conflict"/;

/** Gives the account one of everything, so that requests have something to name. */
const OPENING = [
  ["PATCH /v1/account", { keepText: true }],
  ["POST /v1/agents", { name: "Tools", tools: [{ name: "lookup", inputSchema: SAMPLES.inputSchema[0] }] }],
  ["POST /v1/prompts", { name: "topic", template: SIMPLE_TEMPLATES[0] }],
  ["POST /v1/prompts/{promptId}/versions", { template: JINJA_TEMPLATES[0], syntax: "jinja" }],
  ["PUT /v1/prompts/{promptId}/labels/{label}", { version: 1 }],
  ["PUT /v1/prompts/{promptId}/labels/{label}", { version: 2 }],
  ["PUT /v1/prompts/{promptId}/labels/{label}", { canary: { version: 1, percent: 1, guard: true } }],
  ["GET /v1/prompts/{promptId}/labels/{label}/verdict"],
  ["PUT /v1/prompts/{promptId}/judge", { rubric: "It is polite.", sampleRate: 1 }],
  ["GET /v1/prompts/{promptId}/judge"],
  ["DELETE /v1/prompts/{promptId}/judge"],
  ["PUT /v1/prompts/{promptId}/judge", { rubric: "It is brief." }],
  ["POST /v1/prompts", { name: "style", system: "Be brief." }],
  ["POST /v1/prompts", { name: "terms", system: "Read the contract.", output: OUTPUTS[0] }],
  ["POST /v1/prompts/check", { template: SIMPLE_TEMPLATES[1] }],
  ["POST /v1/keys", { name: "Spare" }],
  [`POST ${RUN}`, { promptId: "topic", variables: { topic: "tides" } }],
  [`POST ${RUN}`, { promptId: "terms", documents: [{ text: CONTRACT }] }],
  ["POST /v1/agents/{agentId}/preview", { prompt: "Hello" }],
  ["POST /v1/agents/{agentId}/sessions", { promptId: "topic", variables: { topic: "tides" } }],
  ["POST /v1/agents/{agentId}/sessions", said("a", "Hello")],
  [`POST ${CHAT}`, said("b", "Please use lookup.")],
  [
    `POST ${CHAT}`,
    (known) => ({ toolResults: [{ toolCallId: known.matching("toolCallId")[0], output: "Oslo" }] }),
  ],
  [`POST ${CHAT}`, { ...said("c", "Please use lookup."), refresh: true }],
  ["GET /v1/export"],
];

/** Sends `count` requests to a new deployment. It returns the faults, and counts in `outcomes` what each operation accepted. */
export async function fuzzRound(deployment, seed, count, outcomes) {
  const roll = dice(seed);
  const document = (await deployment.call("GET", "/openapi.json")).body;
  const operations = operationsOf(document);
  for (const { name, fields } of operations)
    if (!outcomes.has(name)) outcomes.set(name, { accepted: 0, fields, unreached: new Set(fields) });
  const known = new Known();
  const makeRequest = requestMaker(roll, document, known);
  const checkAnswer = answerChecker(document);
  const readRows = await rowReader(deployment.DB);
  const faults = [];
  let rows = await readRows();

  async function send(operation, request) {
    const { method, url, headers, body } = request;
    const response = await deployment.send(method, url, undefined, { headers, body });
    const type = response.headers.get("content-type")?.split(";")[0];
    // Plain text has no other way to fail once it has begun.
    const text = await response.text().catch((error) => (type === "text/plain" ? "" : Promise.reject(error)));
    const { status } = response;
    // A look at a batch can start a job, whose writes are not the next request's.
    if (url.startsWith("/v1/messages/batches/")) await deployment.idle();
    const before = rows;
    rows = await readRows();
    const changed = Object.keys(rows).filter((table) => rows[table] !== before[table]);

    const route = new RegExp(`^${operation.path.replace(/{\w+}/g, "[^/?.][^/?]*")}(\\?|$)`);
    const reached = method === operation.method && route.test(url) ? operation : undefined;
    const fault =
      checkAnswer(reached, { status, type, text }) ??
      (status >= 400 &&
        changed.length > 0 &&
        !STOPS_PART_WAY.test(text) &&
        `a refusal that wrote to ${changed}`);
    if (fault)
      faults.push({
        operation: operation.name,
        fault,
        seed,
        request: `${method} ${url.slice(0, 300)}`,
        headers,
        body: String(body).slice(0, 1500),
        status,
        answer: text.slice(0, 300),
      });
    if (reached && status < 400) learn(operation, request, response, type, text);
  }

  function learn({ name }, { value, fields = Object.keys(value ?? {}) }, { headers }, type, text) {
    outcomes.get(name).accepted++;
    for (const field of fields) outcomes.get(name).unreached.delete(field);
    known.learn(`${text} ${headers.get("location")}`);
    if (name === "POST /v1/messages/batches") known.remember("batchId", JSON.parse(text).id);
    if (value) known.remember(name, value);
    if (headers.has("etag")) known.remember("if-match", headers.get("etag"));
    const cursor = /"(?:nextC|latestC|c)ursor":"([^"]+)"/.exec(text)?.[1];
    if (cursor) known.remember(`cursor ${name}`, cursor);
    for (const [, id] of text.matchAll(/"(toolu_\w+)"/g)) known.remember("toolCallId", id);
    if (/json.?l|ndjson/.test(type))
      known.remember(
        type,
        text
          .trimEnd()
          .split("\n")
          .map((line) => JSON.parse(line)),
      );
  }

  for (const [name, body] of OPENING) {
    const value = typeof body === "function" ? body(known) : body;
    const operation = operations.find((candidate) => candidate.name === name);
    const idOf = (name) =>
      known.matching(name, operation.parameters.find((one) => one.name === name).schema.pattern).at(-1);
    const url = operation.path.replace(/{(\w+)}/g, (_, name) =>
      name === "label" ? "production" : idOf(name),
    );
    const headers = { "content-type": "application/json", accept: "application/json" };
    await send(operation, { method: operation.method, url, headers, body: JSON.stringify(value), value });
  }
  // Deleting is rare, or little would be left to fuzz. Bodies have the most ways to go wrong.
  const weightOf = ({ method, path, requestBody }) =>
    method === "DELETE" || path.endsWith("disable") ? 1 : requestBody ? 8 : 3;
  const weighted = operations.flatMap((operation) => Array(weightOf(operation)).fill(operation));
  for (let sent = 0; sent < count; sent++) {
    const operation = roll.pick(weighted);
    await send(operation, makeRequest(operation));
  }
  // Last, it aims at what chance has not reached. Deleting comes after the rest, which needs things to name.
  for (const operation of operations.toSorted((a, b) => weightOf(b) - weightOf(a))) {
    const outcome = outcomes.get(operation.name);
    for (let tries = 0; tries < 50 && outcome.accepted === 0; tries++)
      await send(operation, makeRequest(operation));
    for (const field of outcome.unreached)
      for (let tries = 0; tries < 3 && outcome.unreached.has(field); tries++)
        await send(operation, makeRequest(operation, field));
  }
  return faults;
}
