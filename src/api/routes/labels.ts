import { createRoute } from "@hono/zod-openapi";
import { DeleteCheck } from "../../contract/breaks.ts";
import { IfMatch, pageOf } from "../../contract/common.ts";
import {
  CanaryVerdict,
  Label,
  LabelMove,
  LabelParams,
  LabelRemoveQuery,
  LabelRollback,
  MovedLabel,
} from "../../contract/labels.ts";
import { PromptParams } from "../../contract/prompts.ts";
import { breaksOfRemoving, moveLabel, removeLabel, rollBackLabel } from "../../store/labels/move.ts";
import { getLabel, listLabels } from "../../store/labels/read.ts";
import { getVerdict } from "../../store/labels/verdict.ts";
import { assertWholeAccount, needs } from "../middleware/auth.ts";
import { readyToChange } from "../middleware/ready-to-change.ts";
import { json, jsonBody, NO_CONTENT, resource } from "../route.ts";

export const labels = resource("Labels");
const path = "/v1/prompts/{promptId}/labels/{label}";

labels.openapi(
  createRoute({
    method: "get",
    path: "/v1/prompts/{promptId}/labels",
    summary: "List a prompt's labels",
    ...needs("read"),
    request: { params: PromptParams },
    responses: { 200: json(pageOf(Label), "All of them, by name.") },
  }),
  async (c) =>
    c.json({ data: await listLabels(c.var.tenant, c.req.valid("param").promptId), nextCursor: null }, 200),
);

labels.openapi(
  createRoute({
    method: "get",
    path,
    summary: "Get a label",
    ...needs("read"),
    request: { params: LabelParams },
    responses: { 200: json(Label, "The label.") },
  }),
  async (c) => {
    const { promptId, label } = c.req.valid("param");
    const found = await getLabel(c.var.tenant, promptId, label);
    return c.json(found, 200, { ETag: found.etag });
  },
);

labels.openapi(
  createRoute({
    method: "get",
    path: `${path}/verdict`,
    summary: "Compare a label's canary with its main version",
    ...needs("read"),
    request: { params: LabelParams },
    responses: { 200: json(CanaryVerdict, "It stays valid however often it is asked for.") },
  }),
  async (c) => {
    assertWholeAccount(c);
    const { promptId, label } = c.req.valid("param");
    await c.var.isolate.ledger.flush(c.env);
    return c.json(await getVerdict(c.var.tenant, promptId, label), 200);
  },
);

labels.openapi(
  createRoute({
    method: "put",
    path,
    summary: "Set or move a label, or its canary",
    ...needs("write"),
    request: { params: LabelParams, headers: IfMatch, body: jsonBody(LabelMove) },
    responses: { 200: json(MovedLabel, "The label, and where it was.") },
  }),
  async (c) => {
    const address = { ...c.req.valid("param"), ...(await readyToChange(c)) };
    const moved = await moveLabel(c.var.tenant, address, c.req.valid("json"));
    return c.json(moved, 200, { ETag: moved.etag });
  },
);

labels.openapi(
  createRoute({
    method: "post",
    path: `${path}/rollback`,
    summary: "End a label's canary or, with none, go back one position",
    ...needs("write"),
    request: { params: LabelParams, headers: IfMatch, body: { ...jsonBody(LabelRollback), required: false } },
    responses: { 200: json(MovedLabel, "The label, and where it was.") },
  }),
  async (c) => {
    const address = { ...c.req.valid("param"), ...(await readyToChange(c)) };
    const moved = await rollBackLabel(c.var.tenant, address, c.req.valid("json"));
    return c.json(moved, 200, { ETag: moved.etag });
  },
);

labels.openapi(
  createRoute({
    method: "delete",
    path,
    summary: "Remove a label",
    ...needs("write"),
    request: { params: LabelParams, headers: IfMatch, query: LabelRemoveQuery },
    responses: NO_CONTENT,
  }),
  async (c) => {
    const address = { ...c.req.valid("param"), ...(await readyToChange(c)) };
    await removeLabel(c.var.tenant, address, c.req.valid("query"));
    return c.body(null, 204);
  },
);

labels.openapi(
  createRoute({
    method: "get",
    path: `${path}/delete-check`,
    summary: "See what removing a label would break",
    ...needs("write"),
    request: { params: LabelParams },
    responses: { 200: json(DeleteCheck, "Nothing is removed.") },
  }),
  async (c) => {
    const address = { ...c.req.valid("param"), ...(await readyToChange(c)) };
    return c.json({ breaks: await breaksOfRemoving(c.var.tenant, address) }, 200);
  },
);
