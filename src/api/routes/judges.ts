import { createRoute } from "@hono/zod-openapi";
import { Judge, JudgeSet } from "../../contract/judges.ts";
import { PromptParams } from "../../contract/prompts.ts";
import { invalidField } from "../../core/errors.ts";
import { DEFAULT_MODEL, findModel } from "../../core/models/catalog.ts";
import { deleteJudge, getJudge, setJudge } from "../../store/judges/judges.ts";
import { assertWholeAccount, needs } from "../middleware/auth.ts";
import { json, jsonBody, NO_CONTENT, resource } from "../route.ts";

export const judges = resource("Judges");
const path = "/v1/prompts/{promptId}/judge";

judges.openapi(
  createRoute({
    method: "get",
    path,
    summary: "Get a prompt's judge",
    ...needs("read"),
    request: { params: PromptParams },
    responses: { 200: json(Judge, "The judge, with its cost and its agreement with other scores.") },
  }),
  async (c) => {
    assertWholeAccount(c);
    return c.json(await getJudge(c.var.tenant, c.req.valid("param").promptId), 200);
  },
);

judges.openapi(
  createRoute({
    method: "put",
    path,
    summary: "Have a model score a sample of a prompt's runs",
    description: "A judge spends outside every key's limit, so only the admin key can set one.",
    ...needs("admin"),
    request: { params: PromptParams, body: jsonBody(JudgeSet) },
    responses: { 200: json(Judge, "The judge, which replaces any other of this prompt.") },
  }),
  async (c) => {
    assertWholeAccount(c);
    const { promptId } = c.req.valid("param");
    const { model = DEFAULT_MODEL, ...judge } = c.req.valid("json");
    if (!findModel(model, c.var.deployment.settings.catalog).prices)
      throw invalidField(
        "/model",
        "This model has no prices in the catalog, so the judge's limit could not be kept.",
      );
    await setJudge(c.var.tenant, promptId, { ...judge, model });
    return c.json(await getJudge(c.var.tenant, promptId), 200);
  },
);

judges.openapi(
  createRoute({
    method: "delete",
    path,
    summary: "Remove a prompt's judge",
    ...needs("write"),
    request: { params: PromptParams },
    responses: NO_CONTENT,
  }),
  async (c) => {
    assertWholeAccount(c);
    await deleteJudge(c.var.tenant, c.req.valid("param").promptId);
    return c.body(null, 204);
  },
);
