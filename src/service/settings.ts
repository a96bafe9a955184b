import { z } from "zod";
import { PreambleError } from "../core/errors.ts";
import { parseJson } from "../core/lib/json-exact.ts";
import { catalogWith, ModelOverrides } from "../core/models/catalog.ts";
import { DEFAULT_PROMPT_LIMITS } from "../core/prompts/definition.ts";
import { DEFAULT_IDLE_TIMEOUT_MS } from "../provider/anthropic.ts";
import { DEFAULT_RETRIES } from "../provider/retry.ts";

function count(byDefault: number, meaning: string, min = 1) {
  return z.coerce.number().int().min(min).default(byDefault).describe(meaning);
}

/** wrangler.toml gives a table as an object, and a secret or `.dev.vars` gives it as JSON text. */
function fromJsonText(value: unknown): unknown {
  try {
    return typeof value === "string" ? parseJson(value) : value;
  } catch {
    return value;
  }
}

/** Reduces a pasted URL to the form that browsers send in `Origin`. */
const Origin = z.union(
  [z.literal("*"), z.url({ protocol: /^https?$/ }).transform((url) => new URL(url).origin)],
  {
    error: "Expected * or an origin such as https://app.example.com.",
  },
);

/** The Worker's variables and secrets. The settings reference is generated from this. */
export const Variables = z.object({
  PREAMBLE_ADMIN_KEY: z.string().trim().optional().describe("Secret. Without it no key is accepted."),
  ANTHROPIC_API_KEY: z.string().trim().optional().describe("Secret. Without it every run answers 503."),
  ANTHROPIC_BASE_URL: z.url().optional().describe("Another address for the Messages API."),
  ANTHROPIC_WORKSPACE_ID: z
    .string()
    .trim()
    .optional()
    .describe("Needed for a key that is not tied to one workspace."),
  PREAMBLE_PROVIDER_HEADERS: z
    .preprocess(
      fromJsonText,
      z.record(
        z.string().regex(/^[\w!#$%&'*+.^`|~-]+$/),
        z.string().regex(/^[ -~]*$/, "Expected printable ASCII."),
      ),
    )
    .optional()
    .describe(
      "Secret. JSON: headers for every request to the provider, such as AI Gateway's `cf-aig-authorization`.",
    ),
  PREAMBLE_SIMULATED: z.coerce
    .string()
    .pipe(z.stringbool())
    .default(false)
    .describe("Marks results as simulated. `npm start` sets it."),
  PREAMBLE_MODELS: z
    .preprocess(fromJsonText, ModelOverrides)
    .default({})
    .describe("JSON: changes and additions to the model catalog, by model id."),
  PREAMBLE_CORS_ORIGINS: z
    .string()
    .transform((list) => list.split(/[\s,]+/).filter(Boolean))
    .pipe(z.array(Origin))
    .default([])
    .describe("Origins that browsers may call from, comma-separated."),
  PREAMBLE_MAX_PROMPTS: count(100, "Prompts in an account."),
  PREAMBLE_MAX_NAME_LENGTH: count(DEFAULT_PROMPT_LIMITS.nameLength, "Characters in a prompt's name."),
  PREAMBLE_MAX_TEMPLATE_LENGTH: count(DEFAULT_PROMPT_LIMITS.templateLength, "Characters in a template."),
  PREAMBLE_MAX_SYSTEM_LENGTH: count(
    DEFAULT_PROMPT_LIMITS.systemLength,
    "Characters in system text or instructions.",
  ),
  PREAMBLE_MAX_VARIABLES: count(DEFAULT_PROMPT_LIMITS.variables, "Variables in a prompt."),
  PREAMBLE_REQUESTS_PER_MINUTE: count(
    60_000,
    "Requests for a key without a limit of its own, in one isolate.",
  ),
  PREAMBLE_FAILED_SIGN_INS_PER_MINUTE: count(60, "Wrong keys from one address, in one isolate."),
  PREAMBLE_PROVIDER_RETRIES: count(
    DEFAULT_RETRIES.maxRetries,
    "Retries of a request that the provider did not begin.",
    0,
  ),
  PREAMBLE_PROVIDER_MAX_WAIT_MS: count(DEFAULT_RETRIES.maxWaitMs, "The longest wait before a retry.", 0),
  PREAMBLE_PROVIDER_IDLE_TIMEOUT_MS: count(
    DEFAULT_IDLE_TIMEOUT_MS,
    "How long the provider's stream may stay silent.",
  ),
  PREAMBLE_PROVIDER_REPLY_TIMEOUT_MS: count(
    600_000,
    "How long the provider may take over an answer that is not streamed.",
  ),
  PREAMBLE_RUN_RETENTION_DAYS: count(30, "How long a run's row is kept."),
  PREAMBLE_USER_TOTALS_RETENTION_DAYS: count(
    0,
    "How long the daily totals of each user and session are kept. 0 keeps them for good, as the account's always are.",
    0,
  ),
  PREAMBLE_SESSION_RETENTION_DAYS: count(
    0,
    "How long an idle session is kept. 0 keeps it until it is deleted.",
    0,
  ),
});

export type Settings = ReturnType<typeof readSettings>;

export function readSettings(env: object) {
  // An empty line in .dev.vars means that the variable is not set.
  const parsed = Variables.safeParse(
    Object.fromEntries(Object.entries(env).filter(([, value]) => value !== "")),
  );
  if (!parsed.success) {
    const faults = parsed.error.issues.map((issue) => `${issue.path.join(".")}: ${issue.message}`);
    throw new PreambleError("internal", `The deployment has a bad setting. ${faults.join(" ")}`);
  }
  const vars = parsed.data;
  return {
    adminKey: vars.PREAMBLE_ADMIN_KEY,
    provider: vars.ANTHROPIC_API_KEY
      ? {
          apiKey: vars.ANTHROPIC_API_KEY,
          baseUrl: vars.ANTHROPIC_BASE_URL,
          workspaceId: vars.ANTHROPIC_WORKSPACE_ID,
          headers: vars.PREAMBLE_PROVIDER_HEADERS,
          simulated: vars.PREAMBLE_SIMULATED,
          maxRetries: vars.PREAMBLE_PROVIDER_RETRIES,
          maxWaitMs: vars.PREAMBLE_PROVIDER_MAX_WAIT_MS,
          idleTimeoutMs: vars.PREAMBLE_PROVIDER_IDLE_TIMEOUT_MS,
          replyTimeoutMs: vars.PREAMBLE_PROVIDER_REPLY_TIMEOUT_MS,
        }
      : undefined,
    catalog: catalogWith(vars.PREAMBLE_MODELS),
    corsOrigins: vars.PREAMBLE_CORS_ORIGINS,
    limits: {
      prompts: vars.PREAMBLE_MAX_PROMPTS,
      nameLength: vars.PREAMBLE_MAX_NAME_LENGTH,
      templateLength: vars.PREAMBLE_MAX_TEMPLATE_LENGTH,
      systemLength: vars.PREAMBLE_MAX_SYSTEM_LENGTH,
      variables: vars.PREAMBLE_MAX_VARIABLES,
    },
    requestsPerMinute: vars.PREAMBLE_REQUESTS_PER_MINUTE,
    failedSignInsPerMinute: vars.PREAMBLE_FAILED_SIGN_INS_PER_MINUTE,
    runRetentionDays: vars.PREAMBLE_RUN_RETENTION_DAYS,
    userTotalsRetentionDays: vars.PREAMBLE_USER_TOTALS_RETENTION_DAYS,
    sessionRetentionDays: vars.PREAMBLE_SESSION_RETENTION_DAYS,
  };
}
