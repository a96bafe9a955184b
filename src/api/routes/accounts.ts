import { createRoute } from "@hono/zod-openapi";
import {
  Account,
  AccountCreate,
  AccountsQuery,
  AccountUpdate,
  OwnAccount,
  UpdatedAccount,
} from "../../contract/accounts.ts";
import { pageOf } from "../../contract/common.ts";
import { CreationHeaders, Scope } from "../../contract/keys.ts";
import { createAccount, getAccount, listAccounts, updateAccount } from "../../store/accounts.ts";
import { assertWholeAccount, needs } from "../middleware/auth.ts";
import { json, jsonBody, resource } from "../route.ts";

export const accounts = resource("Accounts");

accounts.openapi(
  createRoute({
    method: "post",
    path: "/v1/accounts",
    summary: "Create an account",
    ...needs("admin"),
    request: { headers: CreationHeaders, body: jsonBody(AccountCreate) },
    responses: { 201: json(Account, "The account, which has a default agent and no keys.") },
  }),
  async (c) => {
    const idempotencyKey = c.req.valid("header")["idempotency-key"];
    return c.json(await createAccount(c.var.tenant, c.req.valid("json").name, idempotencyKey), 201);
  },
);

accounts.openapi(
  createRoute({
    method: "get",
    path: "/v1/accounts",
    summary: "List accounts",
    ...needs("admin"),
    request: { query: AccountsQuery },
    responses: { 200: json(pageOf(Account), "Newest first.") },
  }),
  async (c) => c.json(await listAccounts(c.env.DB, c.req.valid("query")), 200),
);

accounts.openapi(
  createRoute({
    method: "get",
    path: "/v1/account",
    summary: "Get the caller's account",
    ...needs("any"),
    responses: { 200: json(OwnAccount, "The account, the key's scopes and the deployment's limits.") },
  }),
  async (c) => {
    const { tenant, caller, deployment } = c.var;
    const { provider, limits } = deployment.settings;
    const account = await getAccount(tenant);
    const scopes = caller.key?.scopes ?? Scope.options;
    // A webhook's address is often a secret in itself.
    const seesWebhook = scopes.includes("write") && tenant.userId === undefined;
    const own: OwnAccount = {
      ...account,
      webhookUrl: seesWebhook ? account.webhookUrl : null,
      key: { id: tenant.keyId, admin: !caller.key, scopes },
      provider: provider ? (provider.simulated ? "simulator" : "anthropic") : "none",
      limits,
    };
    return c.json(own, 200);
  },
);

accounts.openapi(
  createRoute({
    method: "patch",
    path: "/v1/account",
    summary: "Change the caller's account",
    ...needs("write"),
    request: { body: jsonBody(AccountUpdate) },
    responses: { 200: json(UpdatedAccount, "The account.") },
  }),
  async (c) => {
    assertWholeAccount(c);
    return c.json(await updateAccount(c.var.tenant, c.req.valid("json")), 200);
  },
);
