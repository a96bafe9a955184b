import type { MiddlewareHandler } from "hono";
import { ADMIN_KEY_ID } from "../../contract/admin-key.ts";
import type { CallBody } from "../../contract/generation.ts";
import { HEADERS } from "../../contract/headers.ts";
import type { Scope } from "../../contract/keys.ts";
import { PreambleError, validationFailed } from "../../core/errors.ts";
import { sha256 } from "../../core/lib/hash.ts";
import { type AgentAndPrompt, requireMatch } from "../../service/resolve-call.ts";
import type { CallerAndMatch, CatalogMatch } from "../../store/catalog-cache.ts";
import type { CatalogQuery } from "../../store/catalog-lookup.ts";
import { isProvidersApi } from "../reply/providers-errors.ts";
import type { ApiContext, ApiEnv } from "../route.ts";
import { limitBody } from "./limit-body.ts";

/** What a route asks of a key. `admin` is the admin key alone, and `any` is every valid key. */
type Permission = Scope | "admin" | "any";

/** A larger body, or a chunked one, is not read for a key that has yet to be looked up. */
const MAX_UNVERIFIED_BODY_BYTES = 1_000_000;

interface Guarded {
  middleware: MiddlewareHandler<ApiEnv>[];
  security: { key: string[] }[];
}

/** Spread into a route: checks the key before the body is read, and says so in the OpenAPI document. */
export function needs(permission: Permission, maxBodyBytes?: number): Guarded {
  const signInFirst: MiddlewareHandler<ApiEnv> = async (c, next) => {
    await signIn(c, permission);
    await next();
  };
  return { middleware: [signInFirst, limitBody(maxBodyBytes)], security: [{ key: [permission] }] };
}

/**
 * For a route whose handler calls `signInToCall` itself, once the body has said which prompt to load in the
 * same batch as the key. If both the key and the body are bad, the error is about the key.
 */
export function needsWithBody(permission: Permission, limit = limitBody()): Guarded {
  const signInLast: MiddlewareHandler<ApiEnv> = async (c, next) => {
    const keyHash = await identify(c);
    const isLarge = Number(c.req.header("Content-Length") ?? Infinity) > MAX_UNVERIFIED_BODY_BYTES;
    if (isLarge && !c.var.isolate.catalogCache.knows(keyHash)) await findCaller(c);
    await next();
    if (c.error && !c.var.signInTried) await signIn(c, permission);
  };
  return { middleware: [signInLast, limit], security: [{ key: [permission] }] };
}

/** Checks the key and loads the agent and prompt, in at most one D1 batch. */
export async function signInToCall(
  c: ApiContext,
  permission: Permission,
  agentId: string,
  body: CallBody,
): Promise<AgentAndPrompt> {
  const userId = c.req.header(HEADERS.userId) ?? body.userId;
  const query = { agentId, agentVersion: body.version, promptRef: body.promptId, userId };
  const match = await signIn(c, permission, query);
  return requireMatch(c.var.tenant, query, match);
}

/** Checks the key, and sets `caller` and `tenant`. What `query` names is loaded along with it. */
export async function signIn(
  c: ApiContext,
  permission: Permission,
  query?: CatalogQuery,
): Promise<CatalogMatch | undefined> {
  c.set("signInTried", true);
  const { isolate, deployment } = c.var;
  const found = await findCaller(c, query);
  const { account, key } = found.caller;
  const keyId = key?.id ?? ADMIN_KEY_ID;
  const userId = confinedUser(c);
  const limit = key?.requestsPerMinute ?? deployment.settings.requestsPerMinute;
  isolate.requests.assertUnder(keyId, limit, "requests");
  isolate.requests.count(keyId);
  c.header(HEADERS.revision, String(account.revision));
  c.set("caller", found.caller);
  c.set("tenant", {
    db: c.env.DB,
    accountId: account.id,
    keyId,
    userId,
    readsAllRuns: userId === undefined && (!key || key.scopes.includes("read")),
    wrote(accountId, revision) {
      isolate.catalogCache.observe(accountId, revision);
      if (accountId === account.id) c.header(HEADERS.revision, String(revision));
    },
  });
  authorize(c, permission);
  return found.match;
}

async function findCaller(c: ApiContext, query?: CatalogQuery): Promise<CallerAndMatch> {
  const { catalogCache, failedSignIns } = c.var.isolate;
  const seenRevision = Number(c.req.header(HEADERS.revision)) || 0;
  const found = await catalogCache.find(c.env.DB, await identify(c), seenRevision, query);
  if (found) return found;
  failedSignIns.count(addressOf(c));
  throw new PreambleError("unauthorized", "The key is wrong or has been revoked.");
}

export function authorize(c: ApiContext, permission: Permission): void {
  const { key } = c.var.caller;
  if (permission === "admin") {
    if (key) throw new PreambleError("forbidden", "Only the admin key manages accounts and keys.");
    assertWholeAccount(c);
  } else if (key && permission !== "any" && !key.scopes.includes(permission)) {
    throw new PreambleError("insufficient_scope", `This needs a key with the "${permission}" scope.`);
  }
}

export function assertWholeAccount(c: ApiContext): void {
  if (c.var.tenant.userId === undefined) return;
  throw new PreambleError("forbidden", `This concerns the whole account. Send it without ${HEADERS.userId}.`);
}

/** The hash of the request's key, or null for the admin key. It touches no storage. */
async function identify(c: ApiContext): Promise<string | null> {
  const { isolate, deployment, keyHash: known } = c.var;
  if (known !== undefined) return known;
  if (!deployment.adminKeyHash) {
    throw new PreambleError("unauthorized", "No key is accepted until PREAMBLE_ADMIN_KEY is set.");
  }
  const apiKey = isProvidersApi(c) ? c.req.header("x-api-key") : undefined;
  const token = apiKey || /^Bearer +(.+)$/i.exec(c.req.header("Authorization") ?? "")?.[1];
  if (!token) throw new PreambleError("unauthorized", "Send a key as Authorization: Bearer <key>.");

  // Comparing hashes leaks nothing about the admin key through timing.
  const hash = await sha256(token);
  const keyHash = hash === deployment.adminKeyHash ? null : hash;
  // Each unknown key costs a read of D1. Known keys skip this limit, so others at the same address cannot lock them out.
  if (!isolate.catalogCache.knows(keyHash)) {
    isolate.failedSignIns.assertUnder(addressOf(c), deployment.settings.failedSignInsPerMinute, "wrong keys");
  }
  c.set("keyHash", keyHash);
  return keyHash;
}

function addressOf(c: ApiContext): string {
  return c.req.header("CF-Connecting-IP") ?? "";
}

/** An empty or malformed value is refused: ignoring it would give the caller the whole account. */
function confinedUser(c: ApiContext): string | undefined {
  const userId = c.req.header(HEADERS.userId);
  if (userId === undefined || /^[ -~]{1,256}$/.test(userId)) return userId;
  const message = "Expected 1 to 256 printable ASCII characters.";
  throw validationFailed([
    { code: "invalid_format", location: "header", path: `/${HEADERS.userId}`, message },
  ]);
}
