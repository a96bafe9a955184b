import { OpenAPIHono } from "@hono/zod-openapi";
import { ErrorBody } from "../contract/common.ts";
import { json, type Resource } from "./route.ts";

export type ApiDocument = ReturnType<OpenAPIHono["getOpenAPI31Document"]>;

/** The OpenAPI document, from the schemas that validate the requests. */
export function describeApi(resources: Resource[]): ApiDocument {
  const app = new OpenAPIHono();
  for (const { tag, openAPIRegistry } of resources) {
    for (const { route } of openAPIRegistry.definitions.filter((entry) => entry.type === "route")) {
      const responses = { default: json(ErrorBody, "A failure."), ...route.responses };
      app.openAPIRegistry.registerPath({ tags: [tag], ...route, responses });
    }
  }
  const document = app.getOpenAPI31Document({ openapi: "3.1.0", info: { title: "Preamble", version: "1" } });
  const securitySchemes = { key: { type: "http", scheme: "bearer" } } as const;
  return { ...document, components: { ...document.components, securitySchemes } };
}
