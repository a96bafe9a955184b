import { OpenAPIHono } from "@hono/zod-openapi";
import type { Context } from "hono";
import type { z } from "zod";
import type { ServiceContext } from "../service/context.ts";
import { readTraceparent } from "../service/run-spans.ts";
import { throwIfInvalid } from "./reply/errors.ts";

export interface ApiEnv {
  Bindings: ServiceContext["env"];
  /** `caller` and `tenant` are set once the key has been checked. */
  Variables: Omit<ServiceContext, "env" | "waitUntil" | "tracing" | "traceparent"> & {
    requestId: string;
    /** Null for the admin key. */
    keyHash?: string | null;
    signInTried?: boolean;
  };
}

export type ApiContext = Context<ApiEnv>;

export function serviceContext(c: ApiContext): ServiceContext {
  // Hono's type for the context leaves out `tracing`.
  const runtime: ApiContext["executionCtx"] & { tracing?: Tracing } = c.executionCtx;
  return {
    ...c.var,
    env: c.env,
    waitUntil: (work) => runtime.waitUntil(work),
    tracing: runtime.tracing,
    traceparent: readTraceparent(c.req.header("traceparent")),
  };
}

/** The routes of one file. `tag` is their heading in the OpenAPI document and the reference. */
export type Resource = OpenAPIHono<ApiEnv> & { tag: string };

export function resource(tag: string): Resource {
  return Object.assign(new OpenAPIHono<ApiEnv>({ defaultHook: throwIfInvalid }), { tag });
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
