import { createRoute } from "@hono/zod-openapi";
import { DeleteCheck } from "../../contract/breaks.ts";
import { IfMatch } from "../../contract/common.ts";
import { IdempotencyHeaders } from "../../contract/generation.ts";
import {
  Prompt,
  PromptCreate,
  PromptPage,
  PromptParams,
  PromptsQuery,
  PromptUpdate,
  SavedPrompt,
  UpdatedPrompt,
} from "../../contract/prompts.ts";
import { findingsFor } from "../../service/findings.ts";
import { assertMayChange } from "../../store/access.ts";
import { breaksOfDeleting } from "../../store/breaks/prompt.ts";
import { etagOf } from "../../store/edits.ts";
import { getPrompt, listPrompts, toPrompt } from "../../store/prompts/read.ts";
import { createPrompt, deletePrompt, type Saved, updatePrompt } from "../../store/prompts/save.ts";
import { needs } from "../middleware/auth.ts";
import { readyToChange } from "../middleware/ready-to-change.ts";
import { type ApiContext, json, jsonBody, NO_CONTENT, resource } from "../route.ts";

export const prompts = resource("Prompts");

async function withFindings(c: ApiContext, { row, prompt }: Saved): Promise<SavedPrompt> {
  c.header("ETag", etagOf(row));
  return { ...toPrompt(row), warnings: await findingsFor(c.var, prompt, row.agent_id) };
}

prompts.openapi(
  createRoute({
    method: "post",
    path: "/v1/prompts",
    summary: "Create a prompt",
    ...needs("write"),
    request: { headers: IdempotencyHeaders, body: jsonBody(PromptCreate) },
    responses: { 201: json(SavedPrompt, "The prompt, with the cache check's findings.") },
  }),
  async (c) => {
    const { limits } = c.var.deployment.settings;
    const idempotencyKey = c.req.valid("header")["idempotency-key"];
    const saved = await createPrompt(c.var.tenant, c.req.valid("json"), { limits, idempotencyKey });
    return c.json(await withFindings(c, saved), 201);
  },
);

prompts.openapi(
  createRoute({
    method: "get",
    path: "/v1/prompts",
    summary: "List prompts",
    ...needs("read"),
    request: { query: PromptsQuery },
    responses: { 200: json(PromptPage, "Newest first.") },
  }),
  async (c) => {
    const page = await listPrompts(c.var.tenant, c.req.valid("query"));
    return c.json({ ...page, prompts: page.data }, 200);
  },
);

prompts.openapi(
  createRoute({
    method: "get",
    path: "/v1/prompts/{promptId}",
    summary: "Get a prompt",
    ...needs("read"),
    request: { params: PromptParams },
    responses: { 200: json(Prompt, "The prompt, with its newest version.") },
  }),
  async (c) => {
    const row = await getPrompt(c.var.tenant, c.req.valid("param").promptId);
    return c.json(toPrompt(row), 200, { ETag: etagOf(row) });
  },
);

prompts.openapi(
  createRoute({
    method: "patch",
    path: "/v1/prompts/{promptId}",
    summary: "Edit a prompt",
    ...needs("write"),
    request: { params: PromptParams, headers: IfMatch, body: jsonBody(PromptUpdate) },
    responses: {
      200: json(
        UpdatedPrompt,
        "The prompt, at a new version if its definition changed, and the callers that it breaks.",
      ),
    },
  }),
  async (c) => {
    const { tenant } = c.var;
    const options = await readyToChange(c);
    const row = await getPrompt(tenant, c.req.valid("param").promptId);
    const edited = await updatePrompt(tenant, row, c.req.valid("json"), options);
    return c.json({ ...(await withFindings(c, edited)), breaks: edited.breaks }, 200);
  },
);

prompts.openapi(
  createRoute({
    method: "delete",
    path: "/v1/prompts/{promptId}",
    summary: "Delete a prompt, with its versions and labels",
    ...needs("write"),
    request: { params: PromptParams },
    responses: NO_CONTENT,
  }),
  async (c) => {
    await deletePrompt(c.var.tenant, c.req.valid("param").promptId);
    return c.body(null, 204);
  },
);

prompts.openapi(
  createRoute({
    method: "get",
    path: "/v1/prompts/{promptId}/delete-check",
    summary: "See what deleting a prompt would break",
    ...needs("write"),
    request: { params: PromptParams },
    responses: { 200: json(DeleteCheck, "Nothing is deleted.") },
  }),
  async (c) => {
    const { tenant } = c.var;
    await readyToChange(c);
    const row = await getPrompt(tenant, c.req.valid("param").promptId);
    assertMayChange(row, tenant);
    return c.json({ breaks: await breaksOfDeleting(tenant, [row]) }, 200);
  },
);
