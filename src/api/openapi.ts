import type { OpenAPIHono } from "@hono/zod-openapi";
import { ErrorBody } from "../contract/common.ts";
import { type ApiEnv, json, router } from "./route.ts";

export type ApiDocument = ReturnType<OpenAPIHono["getOpenAPI31Document"]>;

/** The OpenAPI document, from the schemas that validate the requests. */
export function describeApi(resources: OpenAPIHono<ApiEnv>[]): ApiDocument {
  const app = router();
  for (const definition of resources.flatMap((resource) => resource.openAPIRegistry.definitions)) {
    if (definition.type !== "route") continue;
    const responses = { ...definition.route.responses, default: json(ErrorBody, "A failure.") };
    app.openAPIRegistry.registerPath({ ...definition.route, responses });
  }
  const document = app.getOpenAPI31Document({ openapi: "3.1.0", info: { title: "Preamble", version: "1" } });
  const securitySchemes = { key: { type: "http", scheme: "bearer" } } as const;
  return { ...document, components: { ...document.components, securitySchemes } };
}
