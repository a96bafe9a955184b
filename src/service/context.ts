import type { RunContext } from "../core/run.ts";
import type { Caller } from "../store/catalog-cache.ts";
import type { WaitUntil } from "../store/sessions/lease.ts";
import type { Tenant } from "../store/write.ts";
import type { Bindings, Deployment, Isolate } from "./isolate.ts";

/** Where a service runs and for whom. It holds nothing of HTTP, so a queue consumer can build one too. */
export interface ServiceContext {
  env: Bindings;
  isolate: Isolate;
  deployment: Deployment;
  caller: Caller;
  tenant: Tenant;
  waitUntil: WaitUntil;
  /** Absent outside the Workers runtime. */
  tracing?: Tracing;
  /** The caller's place in its own trace. */
  traceparent?: string;
}

/** How a service's caller follows a run, and cancels it. */
export type RunListener = Required<Pick<RunContext, "signal" | "onStart">> & Pick<RunContext, "onText">;
