import { PreambleError } from "../core/errors.ts";
import { ModelHealth } from "../core/exchange/model-health.ts";
import { sha256 } from "../core/lib/hash.ts";
import type { Provider } from "../core/provider.ts";
import { anthropicProvider, NO_PROVIDER, type ProviderOptions } from "../provider/anthropic.ts";
import { CatalogCache } from "../store/catalog-cache.ts";
import { RecentRuns } from "../store/ledger/recent-runs.ts";
import type { Queues } from "../store/queue.ts";
import { BodyCache } from "../store/sessions/cache.ts";
import type { Limiters } from "../store/spend/ask-limiter.ts";
import { DocumentBursts, type PrefixGates } from "./fan-out.ts";
import { RateLimiter } from "./rate-limiter.ts";
import { readSettings, type Settings } from "./settings.ts";

export interface Bindings extends Queues {
  DB: D1Database;
  KV: KVNamespace;
  SPEND_LIMITER: Limiters;
  PREFIX_GATE: PrefixGates;
}

export const BINDINGS = [
  "LEDGER_QUEUE",
  "JOB_QUEUE",
  "SPEND_LIMITER",
  "PREFIX_GATE",
] satisfies (keyof Bindings)[];

/** A project that re-exports the Worker has a wrangler.toml of its own, which an upgrade does not change. */
function assertBound(env: Bindings): void {
  const missing = BINDINGS.filter((name) => !env[name]);
  if (missing.length === 0) return;
  const message = `The deployment has no binding named ${missing.join(" or ")}. Add what is missing from Preamble's wrangler.toml, as its changelog says under "Upgrading".`;
  throw new PreambleError("internal", message);
}

export interface Deployment {
  settings: Settings;
  provider: Provider;
  /** For requests that are passed on as they came. Undefined without a provider key. */
  providerOptions: ProviderOptions | undefined;
  adminKeyHash: string | undefined;
}

/** State shared by the requests of one isolate. Cache no promise here: Workers cancel it when its request ends. */
export class Isolate {
  readonly catalogCache = new CatalogCache();
  readonly ledger = new RecentRuns();
  readonly bodies = new BodyCache();
  readonly bursts = new DocumentBursts();
  readonly modelHealth = new ModelHealth();
  readonly requests = new RateLimiter();
  readonly failedSignIns = new RateLimiter();
  // Cloudflare may keep an isolate when only its secrets change, so these follow the environment.
  readonly #deployments = new WeakMap<Bindings, Deployment>();
  readonly #providerFetch: typeof fetch | undefined;

  /** Tests pass the simulator's `fetch`. */
  constructor(providerFetch?: typeof fetch) {
    this.#providerFetch = providerFetch;
  }

  async deployment(env: Bindings): Promise<Deployment> {
    const known = this.#deployments.get(env);
    if (known) return known;
    assertBound(env);
    const settings = readSettings(env);
    const providerOptions = settings.provider && { ...settings.provider, fetch: this.#providerFetch };
    const deployment = {
      settings,
      provider: providerOptions ? anthropicProvider(providerOptions) : NO_PROVIDER,
      providerOptions,
      adminKeyHash: settings.adminKey ? await sha256(settings.adminKey) : undefined,
    };
    this.#deployments.set(env, deployment);
    return deployment;
  }
}
