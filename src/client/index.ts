import type { GenerationBody, GenerationResult } from "../contract/generation.ts";
import type { ModelList } from "../contract/models.ts";
import { invalidField, PreambleError } from "../core/errors.ts";
import type { OutputOptions } from "../core/output/zod.ts";
import type { Preview } from "../core/result/result.ts";
import { accounts } from "./accounts.ts";
import { agents } from "./agents.ts";
import { alarms } from "./alarms.ts";
import { type Answer, readAnswer } from "./answer.ts";
import { audit } from "./audit.ts";
import { batches } from "./batches.ts";
import { chat } from "./chat.ts";
import { type Connection, Http, keyHeader, LOCAL_URL, path, type RequestOptions } from "./http.ts";
import { judges } from "./judges.ts";
import { keys } from "./keys.ts";
import { labels } from "./labels.ts";
import { type ObjectOf, type ObjectSchema, parseObject, toOutput } from "./object.ts";
import { prompts } from "./prompts.ts";
import { runs } from "./runs.ts";
import { sessions } from "./sessions.ts";
import { transfer } from "./transfer.ts";
import { usage } from "./usage.ts";
import { users } from "./users.ts";

export { LargeInteger, parseJson } from "../core/lib/json-exact.ts";
export type * from "./types.ts";
export { PreambleError };

export interface PreambleOptions {
  /** Defaults to `PREAMBLE_API_KEY`. */
  apiKey?: string;
  /** Defaults to `PREAMBLE_URL`, and then to the address that `npm start` uses. */
  baseUrl?: string;
  fetch?: Connection["fetch"];
}

/** `agentId` defaults to the account's default agent. */
export type GenerationRequest = GenerationBody &
  RequestOptions & {
    agentId?: string;
    /** A retry with the same key gets the first answer, and is not charged. */
    idempotencyKey?: string;
  };

export type ObjectRequest<Schema> = Omit<GenerationRequest, "output"> & OutputOptions & { schema?: Schema };

export class Preamble {
  readonly #connection: Connection;
  readonly #http: Http;
  readonly prompts: ReturnType<typeof prompts>;
  readonly agents: ReturnType<typeof agents>;
  readonly sessions: ReturnType<typeof sessions>;
  readonly labels: ReturnType<typeof labels>;
  readonly judges: ReturnType<typeof judges>;
  readonly audit: ReturnType<typeof audit>;
  readonly transfer: ReturnType<typeof transfer>;
  readonly chat: ReturnType<typeof chat>;
  readonly runs: ReturnType<typeof runs>;
  readonly batches: ReturnType<typeof batches>;
  readonly usage: ReturnType<typeof usage>;
  readonly alarms: ReturnType<typeof alarms>;
  readonly users: ReturnType<typeof users>;
  readonly accounts: ReturnType<typeof accounts>;
  readonly keys: ReturnType<typeof keys>;

  constructor(options: PreambleOptions | Connection = {}) {
    this.#connection = "seen" in options ? options : connect(options);
    this.#http = new Http(this.#connection);
    this.prompts = prompts(this.#http);
    this.agents = agents(this.#http);
    this.sessions = sessions(this.#http);
    this.labels = labels(this.#http);
    this.judges = judges(this.#http);
    this.audit = audit(this.#http);
    this.transfer = transfer(this.#http);
    this.chat = chat(this.#http);
    this.runs = runs(this.#http);
    this.batches = batches(this.#http);
    this.usage = usage(this.#http);
    this.alarms = alarms(this.#http);
    this.users = users(this.#http);
    this.accounts = accounts(this.#http);
    this.keys = keys(this.#http);
  }

  /** A client confined to one user's records. */
  forUser(userId: string): Preamble {
    // Headers lose outer spaces, which would make this someone else. An undefined id would lift the confinement.
    if (typeof userId === "string" && /^(?! )[ -~]{1,256}(?<! )$/.test(userId)) {
      return new Preamble({ ...this.#connection, userId });
    }
    throw invalidField(
      "/userId",
      "Expected 1 to 256 printable ASCII characters, with no space at either end.",
    );
  }

  /** Resolves once the model has begun. */
  async completion({
    agentId = "default",
    signal,
    idempotencyKey,
    ...body
  }: GenerationRequest): Promise<Answer> {
    const outgoing = { body, signal, headers: { Accept: "text/event-stream", ...keyHeader(idempotencyKey) } };
    return readAnswer(
      await this.#http.send("POST", path`/v1/agents/${agentId}/generation`, outgoing),
      signal,
    );
  }

  /** The whole result at once, with no stream. */
  generate({
    agentId = "default",
    signal,
    idempotencyKey,
    ...body
  }: GenerationRequest): Promise<GenerationResult> {
    const outgoing = { body, signal, headers: keyHeader(idempotencyKey) };
    return this.#http.json("POST", path`/v1/agents/${agentId}/generation`, outgoing);
  }

  /** A validated value, typed by a Zod schema. A stored prompt supplies whatever of its output is not given here. */
  async object<Schema extends ObjectSchema>(request: ObjectRequest<Schema>): Promise<ObjectOf<Schema>> {
    const { schema, rules, cite, maxAttempts, groundingDrop, ...rest } = request;
    const options = { rules, cite, maxAttempts, groundingDrop };
    if (!schema && (!rest.promptId || Object.values(options).some((option) => option !== undefined))) {
      throw invalidField("/schema", "Give a schema, or only the promptId of a prompt that has an output.");
    }
    const result = await this.generate({ ...rest, output: schema && (await toOutput(schema, options)) });
    if (result.object === undefined)
      throw invalidField("/schema", `${result.promptRef} has no output schema. Give one.`);
    return { ...result, object: await parseObject(schema, result) } as ObjectOf<Schema>;
  }

  /** The exact request that a run would send, with its budget and cache plan. It calls no model. */
  preview({ agentId = "default", signal, idempotencyKey: _, ...body }: GenerationRequest): Promise<Preview> {
    return this.#http.json("POST", path`/v1/agents/${agentId}/preview`, { body, signal });
  }

  models(options?: RequestOptions): Promise<ModelList> {
    return this.#http.json("GET", "/v1/models", options);
  }
}

function connect(options: PreambleOptions): Connection {
  const { env = {} } =
    (globalThis as { process?: { env?: Record<string, string | undefined> } }).process ?? {};
  const apiKey = options.apiKey ?? env.PREAMBLE_API_KEY;
  if (!apiKey) throw new PreambleError("unauthorized", "Pass apiKey, or set PREAMBLE_API_KEY.");
  const baseUrl = (options.baseUrl ?? (env.PREAMBLE_URL || LOCAL_URL)).replace(/\/+$/, "");
  return {
    apiKey,
    baseUrl,
    fetch: options.fetch ?? ((url, init) => fetch(url, init)),
    seen: { revision: 0 },
  };
}
