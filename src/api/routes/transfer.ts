import { createRoute } from "@hono/zod-openapi";
import { ExportQuery, ImportedPart, ImportQuery } from "../../contract/transfer.ts";
import { assertWhole, JSON_LINES, MAX_PART_BYTES } from "../../contract/transfer-file.ts";
import { splitLines } from "../../core/lib/lines.ts";
import { exportPage } from "../../store/transfer/export.ts";
import { type CheckedPart, checkPart, importPart } from "../../store/transfer/import.ts";
import { assertWholeAccount, needs } from "../middleware/auth.ts";
import { readText } from "../middleware/limit-body.ts";
import { type ApiContext, json, resource } from "../route.ts";

export const transfer = resource("Export and import");
const content: Record<string, { schema: { type: "string" } }> = {
  [JSON_LINES]: { schema: { type: "string" } },
};

transfer.openapi(
  createRoute({
    method: "get",
    path: "/v1/export",
    summary: "Export the account",
    ...needs("read"),
    request: { query: ExportQuery },
    responses: {
      200: {
        content,
        description: "One page. Its last line is of type `end`, or of type `next` with a cursor.",
      },
    },
  }),
  async (c) => {
    assertWholeAccount(c);
    const page = await exportPage(c.var.tenant, c.env.KV, c.req.valid("query").cursor);
    return c.body(page, 200, { "Content-Type": JSON_LINES });
  },
);

transfer.openapi(
  createRoute({
    method: "post",
    path: "/v1/import",
    summary: "Import an export, or a part of one",
    ...needs("write", MAX_PART_BYTES),
    request: { query: ImportQuery, body: { required: true, content } },
    responses: {
      200: json(ImportedPart, "Every line of the body was imported."),
      202: json(ImportedPart, "The lines before `nextLine` were imported. Send the others again."),
    },
  }),
  async (c) => {
    assertWholeAccount(c);
    const { line, skipConflicts } = c.req.valid("query");
    const part = await importPart(c.var.tenant, await readPart(c, line), skipConflicts === "true");
    return part.nextLine === null ? c.json(part, 200) : c.json(part, 202);
  },
);

/** A function of its own, so that the body's text is freed before the writes. A large turn has no room for both. */
async function readPart(c: ApiContext, line: number | undefined): Promise<CheckedPart> {
  const text = await readText(c.req, MAX_PART_BYTES);
  if (line === undefined) await assertWhole(splitLines([text]));
  return checkPart(c.var.tenant, splitLines([text], line), c.var.deployment.settings.limits);
}
