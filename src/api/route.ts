import { OpenAPIHono } from "@hono/zod-openapi";
import type { Context } from "hono";
import type { z } from "zod";
import type { Bindings, Deployment, Isolate } from "../service/isolate.ts";
import type { Caller } from "../store/catalog-cache.ts";
import type { Tenant } from "../store/write.ts";
import { throwIfInvalid } from "./reply/errors.ts";

export interface ApiEnv {
  Bindings: Bindings;
  Variables: {
    requestId: string;
    isolate: Isolate;
    deployment: Deployment;
    /** Null for the admin key. */
    keyHash?: string | null;
    signInTried?: boolean;
    /** These two are set once the key has been checked. */
    caller: Caller;
    tenant: Tenant;
  };
}

export type ApiContext = Context<ApiEnv>;

export function router(): OpenAPIHono<ApiEnv> {
  return new OpenAPIHono<ApiEnv>({ defaultHook: throwIfInvalid });
}

type JsonContent<Schema> = { content: { "application/json": { schema: Schema } } };

export function jsonBody<Schema extends z.ZodType>(schema: Schema): JsonContent<Schema> & { required: true } {
  return { required: true, content: { "application/json": { schema } } };
}

export function json<Schema extends z.ZodType>(
  schema: Schema,
  description: string,
): JsonContent<Schema> & { description: string } {
  return { description, content: { "application/json": { schema } } };
}

export const NO_CONTENT = { 204: { description: "Done." } };
