import { parseJson } from "../../core/lib/json-exact.ts";
import { ApiFailure, invalid } from "../failure.ts";
import type { Settings } from "../settings.ts";

const CURRENT_VERSION = "2026-10-21";
const FIRST_VERSION = "2023-06-01";

/** What the headers say about how a request is to be read. */
export interface Dialect {
  currentVersion: boolean;
  betas: string;
}

export interface Incoming {
  method: string;
  url: URL;
  headers: Headers;
  body: string;
  signal?: AbortSignal;
}

export async function readIncoming(input: string | URL | Request, init: RequestInit = {}): Promise<Incoming> {
  // The SDK always calls this way, and building a Request would cost more than the rest of the call.
  const body = init.body instanceof Uint8Array ? Buffer.from(init.body).toString() : init.body;
  if (!(input instanceof Request) && typeof body === "string") {
    const { method = "GET", headers, signal } = init;
    const url = new URL(input);
    return {
      method: method.toUpperCase(),
      url,
      headers: new Headers(headers),
      body,
      signal: signal ?? undefined,
    };
  }
  const request = new Request(input, init);
  const { method, url, headers } = request;
  const signal = init.signal ?? (input instanceof Request ? input.signal : undefined);
  return { method, url: new URL(url), headers, body: await request.text(), signal };
}

export function checkHeaders(headers: Headers, { apiKey, workspaceId }: Settings): Dialect {
  const key = headers.get("x-api-key") ?? headers.get("authorization")?.match(/^Bearer (.+)/i)?.[1];
  if (!key) throw new ApiFailure({ status: 401, message: "x-api-key header is required" });
  if (apiKey !== undefined && key !== apiKey)
    throw new ApiFailure({ status: 401, message: "invalid x-api-key" });

  const workspace = headers.get("anthropic-workspace-id");
  if (workspace === "" || (workspaceId && workspace === null))
    throw invalid("anthropic-workspace-id: a workspace is required for this key");
  if (workspaceId && workspace !== workspaceId)
    throw new ApiFailure({ status: 404, message: "anthropic-workspace-id: no such workspace" });

  const version = headers.get("anthropic-version");
  if (version === null) throw invalid("anthropic-version: header is required");
  if (version !== CURRENT_VERSION && version !== FIRST_VERSION) {
    throw invalid(`anthropic-version: "${version}" is not a valid version`);
  }
  const betas = headers.get("anthropic-beta")?.split(",") ?? [];
  return {
    currentVersion: version === CURRENT_VERSION,
    betas: String(betas.map((beta) => beta.trim()).sort()),
  };
}

export function parseBody(body: string, maxMegabytes: number): unknown {
  if (Buffer.byteLength(body) > maxMegabytes * 1_000_000) {
    throw new ApiFailure({ status: 413, message: `Request exceeds the maximum size of ${maxMegabytes} MB.` });
  }
  try {
    // A reviver is slow, and JSON can only carry half a surrogate pair as an escape.
    if (/\\u[dD][89a-fA-F]/.test(body)) JSON.parse(body, refuseLoneSurrogates);
    return parseJson(body);
  } catch (error) {
    throw invalid(`The request body is not valid JSON: ${error instanceof Error ? error.message : error}`);
  }
}

function refuseLoneSurrogates(key: string, value: unknown): unknown {
  if (key.isWellFormed() && (typeof value !== "string" || value.isWellFormed())) return value;
  throw new SyntaxError("no low surrogate in string");
}
