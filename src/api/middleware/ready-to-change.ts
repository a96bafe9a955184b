import type { Catalog } from "../../core/models/catalog.ts";
import type { PromptLimits } from "../../core/prompts/definition.ts";
import type { ApiContext } from "../route.ts";

/** What a change is checked against. The check reads the ledger, so this isolate's last calls are written first. */
export async function readyToChange(
  c: ApiContext,
): Promise<{ catalog: Catalog; limits: PromptLimits; ifMatch: string | undefined }> {
  await c.var.isolate.ledger.flush(c.env);
  const { catalog, limits } = c.var.deployment.settings;
  return { catalog, limits, ifMatch: c.req.header("If-Match") };
}
