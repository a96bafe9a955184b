import type { MiddlewareHandler } from "hono";
import { HEADERS } from "../../contract/headers.ts";
import type { Scope } from "../../contract/keys.ts";
import { PreambleError, validationFailed } from "../../core/errors.ts";
import { sha256 } from "../../core/lib/hash.ts";
import type { Caller, Target } from "../../store/catalog-cache.ts";
import type { Wanted } from "../../store/catalog-lookup.ts";
import type { ApiContext, ApiEnv } from "../route.ts";
import { limitBody } from "./limit-body.ts";

/** `admin` is the admin key alone, and `any` is every valid key. */
export type Need = Scope | "admin" | "any";

const ADMIN_KEY_ID = "admin";
/** A larger body, or a chunked one, is not read for a key that has yet to be looked up. */
const STRANGERS_BODY_BYTES = 1_000_000;

interface Guarded {
  middleware: MiddlewareHandler<ApiEnv>[];
  security: { key: string[] }[];
}

/** Spread into a route: checks the key before the body is read, and says so in the OpenAPI document. */
export function needs(need: Need, body: MiddlewareHandler = limitBody): Guarded {
  const signInFirst: MiddlewareHandler<ApiEnv> = async (c, next) => {
    await signIn(c, need);
    await next();
  };
  return { middleware: [signInFirst, body], security: [{ key: [need] }] };
}

/**
 * For a route whose handler calls `signIn` itself, once the body has said which prompt to load in the
 * same batch as the key. A bad key still outranks a bad body.
 */
export function needsWithBody(need: Need): Guarded {
  const signInLast: MiddlewareHandler<ApiEnv> = async (c, next) => {
    const keyHash = await identify(c);
    const isLarge = Number(c.req.header("Content-Length") ?? Infinity) > STRANGERS_BODY_BYTES;
    if (isLarge && !c.var.isolate.directory.knows(keyHash)) await findCaller(c);
    await next();
    if (c.error && !c.var.signInTried) await signIn(c, need);
  };
  return { middleware: [signInLast, limitBody], security: [{ key: [need] }] };
}

/** Checks the key, and sets `caller` and `tenant`. What `wanted` names is loaded along with it. */
export async function signIn(c: ApiContext, need: Need, wanted?: Wanted): Promise<Target | undefined> {
  c.set("signInTried", true);
  const { isolate, deployment } = c.var;
  const found = await findCaller(c, wanted);
  const { account, key } = found.caller;
  const keyId = key?.id ?? ADMIN_KEY_ID;
  const userId = confinedUser(c);
  isolate.requests.assertUnder(
    keyId,
    key?.requestsPerMinute ?? deployment.settings.requestsPerMinute,
    "requests",
  );
  isolate.requests.count(keyId);
  c.header(HEADERS.revision, String(account.revision));
  c.set("caller", found.caller);
  c.set("tenant", {
    db: c.env.DB,
    accountId: account.id,
    keyId,
    userId,
    wrote(accountId, revision) {
      isolate.directory.observe(accountId, revision);
      if (accountId === account.id) c.header(HEADERS.revision, String(revision));
    },
  });
  authorize(c, need);
  return found.target;
}

async function findCaller(c: ApiContext, wanted?: Wanted): Promise<{ caller: Caller; target?: Target }> {
  const { directory, failedSignIns } = c.var.isolate;
  const seenRevision = Number(c.req.header(HEADERS.revision)) || 0;
  const found = await directory.find(c.env.DB, await identify(c), seenRevision, wanted);
  if (found) return found;
  failedSignIns.count(addressOf(c));
  throw new PreambleError("unauthorized", "The key is wrong or has been revoked.");
}

function authorize(c: ApiContext, need: Need): void {
  const { key } = c.var.caller;
  if (need === "admin") {
    if (key) throw new PreambleError("forbidden", "Only the admin key manages accounts and keys.");
    assertWholeAccount(c);
  } else if (key && need !== "any" && !key.scopes.includes(need)) {
    throw new PreambleError("insufficient_scope", `This needs a key with the "${need}" scope.`);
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
  const token = /^Bearer +(.+)$/i.exec(c.req.header("Authorization") ?? "")?.[1];
  if (!token) throw new PreambleError("unauthorized", "Send a key as Authorization: Bearer <key>.");

  // Comparing hashes leaks nothing about the admin key through timing.
  const hash = await sha256(token);
  const keyHash = hash === deployment.adminKeyHash ? null : hash;
  // Each unknown key costs a read of D1. Keys that have worked pass, so a neighbour cannot lock them out.
  if (!isolate.directory.knows(keyHash)) {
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
