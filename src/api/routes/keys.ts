import { createRoute } from "@hono/zod-openapi";
import { pageOf } from "../../contract/common.ts";
import {
  CreationHeaders,
  Key,
  KeyCreate,
  KeyName,
  KeyNamesQuery,
  KeyParams,
  KeysQuery,
  KeyUpdate,
  NewKey,
} from "../../contract/keys.ts";
import { createKey } from "../../store/create-key.ts";
import { listKeyNames, listKeys, revokeKey, updateKey } from "../../store/keys.ts";
import { assertWholeAccount, needs } from "../middleware/auth.ts";
import { json, jsonBody, NO_CONTENT, resource } from "../route.ts";

export const keys = resource("Keys");

keys.openapi(
  createRoute({
    method: "post",
    path: "/v1/keys",
    summary: "Create a key",
    ...needs("admin"),
    request: { headers: CreationHeaders, body: jsonBody(KeyCreate) },
    responses: { 201: json(NewKey, "The key, with its secret.") },
  }),
  async (c) => {
    const idempotencyKey = c.req.valid("header")["idempotency-key"];
    const once = idempotencyKey ? { idempotencyKey, adminKeyHash: c.var.deployment.adminKeyHash } : undefined;
    return c.json(await createKey(c.var.tenant, c.req.valid("json"), once), 201);
  },
);

keys.openapi(
  createRoute({
    method: "get",
    path: "/v1/keys",
    summary: "List keys",
    ...needs("admin"),
    request: { query: KeysQuery },
    responses: { 200: json(pageOf(Key), "Newest first, revoked ones included.") },
  }),
  async (c) => {
    await c.var.isolate.ledger.flush(c.env);
    return c.json(await listKeys(c.env.DB, c.req.valid("query")), 200);
  },
);

keys.openapi(
  createRoute({
    method: "get",
    path: "/v1/account/keys",
    summary: "List the names of the account's keys",
    ...needs("read"),
    request: { query: KeyNamesQuery },
    responses: { 200: json(pageOf(KeyName), "Newest first, revoked ones included.") },
  }),
  async (c) => {
    assertWholeAccount(c);
    return c.json(await listKeyNames(c.var.tenant, c.req.valid("query")), 200);
  },
);

keys.openapi(
  createRoute({
    method: "patch",
    path: "/v1/keys/{keyId}",
    summary: "Change a key's name, scopes or limits",
    ...needs("admin"),
    request: { params: KeyParams, body: jsonBody(KeyUpdate) },
    responses: { 200: json(Key, "The key.") },
  }),
  async (c) => c.json(await updateKey(c.var.tenant, c.req.valid("param").keyId, c.req.valid("json")), 200),
);

keys.openapi(
  createRoute({
    method: "delete",
    path: "/v1/keys/{keyId}",
    summary: "Revoke a key",
    ...needs("admin"),
    request: { params: KeyParams },
    responses: NO_CONTENT,
  }),
  async (c) => {
    await revokeKey(c.var.tenant, c.req.valid("param").keyId);
    return c.body(null, 204);
  },
);
