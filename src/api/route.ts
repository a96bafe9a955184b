import { OpenAPIHono } from "@hono/zod-openapi";
import type { Context } from "hono";
import type { z } from "zod";
import type { ServiceContext } from "../service/context.ts";
import { throwIfInvalid } from "./reply/errors.ts";

export interface ApiEnv {
  Bindings: ServiceContext["env"];
  /** `caller` and `tenant` are set once the key has been checked. */
  Variables: Omit<ServiceContext, "env" | "waitUntil"> & {
    requestId: string;
    /** Null for the admin key. */
    keyHash?: string | null;
    signInTried?: boolean;
  };
}

export type ApiContext = Context<ApiEnv>;

export function serviceContext(c: ApiContext): ServiceContext {
  const { isolate, deployment, caller, tenant } = c.var;
  return {
    env: c.env,
    isolate,
    deployment,
    caller,
    tenant,
    waitUntil: (work) => c.executionCtx.waitUntil(work),
  };
}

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
