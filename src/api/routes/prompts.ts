import { createRoute } from "@hono/zod-openapi";
import { IfMatch } from "../../contract/common.ts";
import {
  Prompt,
  PromptCreate,
  PromptPage,
  PromptParams,
  PromptsQuery,
  PromptUpdate,
  SavedPrompt,
} from "../../contract/prompts.ts";
import { findingsFor } from "../../service/findings.ts";
import { etagOf } from "../../store/edits.ts";
import { getPrompt, listPrompts, toPrompt } from "../../store/prompts/read.ts";
import { createPrompt, deletePrompt, type Saved, updatePrompt } from "../../store/prompts/save.ts";
import { needs } from "../middleware/auth.ts";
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
    request: { body: jsonBody(PromptCreate) },
    responses: { 201: json(SavedPrompt, "The prompt, with the cache check's findings.") },
  }),
  async (c) => {
    const saved = await createPrompt(c.var.tenant, c.req.valid("json"), c.var.deployment.settings.limits);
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
    responses: { 200: json(SavedPrompt, "The prompt, at a new version if its definition changed.") },
  }),
  async (c) => {
    const { tenant, deployment } = c.var;
    const row = await getPrompt(tenant, c.req.valid("param").promptId);
    const options = { limits: deployment.settings.limits, ifMatch: c.req.valid("header")["if-match"] };
    return c.json(await withFindings(c, await updatePrompt(tenant, row, c.req.valid("json"), options)), 200);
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
