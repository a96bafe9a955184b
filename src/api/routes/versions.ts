import { createRoute } from "@hono/zod-openapi";
import { IfMatch, pageOf } from "../../contract/common.ts";
import {
  CheckedPrompt,
  PromptCheck,
  PromptParams,
  PromptVersion,
  ResolveQuery,
  SavedVersion,
  VersionCreate,
  VersionParams,
  VersionsQuery,
} from "../../contract/prompts.ts";
import { contractOf } from "../../core/prompts/compatibility.ts";
import { findingsFor } from "../../service/findings.ts";
import { composePrompt } from "../../store/prompts/compose.ts";
import { assertAboveFloor, roomFor } from "../../store/prompts/names.ts";
import { getPrompt, listVersions, toVersion } from "../../store/prompts/read.ts";
import { resolvePrompt } from "../../store/prompts/resolve.ts";
import { addVersion } from "../../store/prompts/save.ts";
import { needs } from "../middleware/auth.ts";
import { readyToChange } from "../middleware/ready-to-change.ts";
import { json, jsonBody, resource } from "../route.ts";

export const versions = resource("Prompts");

versions.openapi(
  createRoute({
    method: "get",
    path: "/v1/prompts/resolve",
    summary: "Find the version that a reference names",
    ...needs("read"),
    request: { query: ResolveQuery },
    responses: { 200: json(PromptVersion, "The version. For a label with a canary, its main one.") },
  }),
  async (c) => c.json(toVersion(await resolvePrompt(c.var.tenant, c.req.valid("query").ref)), 200),
);

versions.openapi(
  createRoute({
    method: "post",
    path: "/v1/prompts/check",
    summary: "Check a definition without saving it",
    ...needs("read"),
    request: { body: jsonBody(PromptCheck) },
    responses: { 200: json(CheckedPrompt, "What saving it would report.") },
  }),
  async (c) => {
    const { tenant, deployment } = c.var;
    const { limits } = deployment.settings;
    const { name = "draft", agentId, version, copies, note: _, ...definition } = c.req.valid("json");
    const [prompt, room] = await Promise.all([
      composePrompt(tenant, { name, version: version ?? 1, definition, copies }, limits),
      roomFor(tenant, name),
    ]);
    if (version !== undefined) assertAboveFloor(name, version, room.floor);
    const { fingerprint, variables } = prompt;
    const promptsLeft = Math.max(0, limits.prompts - room.prompts);
    const warnings = await findingsFor(c.var, prompt, agentId);
    const { outputFields = [] } = await contractOf(prompt);
    return c.json({ fingerprint, variables, outputFields, warnings, promptsLeft }, 200);
  },
);

versions.openapi(
  createRoute({
    method: "get",
    path: "/v1/prompts/{promptId}/versions",
    summary: "List a prompt's versions",
    ...needs("read"),
    request: { params: PromptParams, query: VersionsQuery },
    responses: { 200: json(pageOf(PromptVersion), "Newest first.") },
  }),
  async (c) =>
    c.json(await listVersions(c.var.tenant, c.req.valid("param").promptId, c.req.valid("query")), 200),
);

versions.openapi(
  createRoute({
    method: "get",
    path: "/v1/prompts/{promptId}/versions/{version}",
    summary: "Get a version",
    ...needs("read"),
    request: { params: VersionParams },
    responses: { 200: json(PromptVersion, "The version.") },
  }),
  async (c) => {
    const { promptId, version } = c.req.valid("param");
    return c.json(toVersion(await getPrompt(c.var.tenant, promptId, version)), 200);
  },
);

versions.openapi(
  createRoute({
    method: "post",
    path: "/v1/prompts/{promptId}/versions",
    summary: "Save a whole definition as a version",
    ...needs("write"),
    request: { params: PromptParams, headers: IfMatch, body: jsonBody(VersionCreate) },
    responses: {
      200: json(SavedVersion, "The same text was stored already."),
      201: json(SavedVersion, "The new version, with the cache check's findings."),
    },
  }),
  async (c) => {
    const { tenant } = c.var;
    const options = await readyToChange(c);
    const current = await getPrompt(tenant, c.req.valid("param").promptId);
    const { row, prompt, isNew, breaks } = await addVersion(tenant, current, c.req.valid("json"), options);
    const saved = { ...toVersion(row), warnings: await findingsFor(c.var, prompt, row.agent_id), breaks };
    return isNew ? c.json(saved, 201) : c.json(saved, 200);
  },
);
