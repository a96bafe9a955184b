import { PreambleError } from "../errors.ts";
import type { Reply } from "../provider.ts";
import type { ModelRequest } from "../request/request.ts";
import type { ExchangeContext, Requester } from "./requester.ts";
import { sendOnce } from "./send-once.ts";

/** Faults of one model's service, which another model may not have. */
const OUTAGES = new Set([
  "provider_overloaded",
  "provider_rate_limited",
  "provider_error",
  "provider_timeout",
]);

/** Gets a reply to a request: from its own model or, while that is out, from a fallback. */
export async function exchange<Request extends ModelRequest>(
  request: Request,
  context: ExchangeContext,
  requester: Requester<Request>,
): Promise<Reply> {
  const { health, now = Date.now } = context;
  const models = [request.model, ...requester.fallbacks.filter(({ id }) => id !== request.model.id)];
  const skipped = models.length > 1 ? models.filter(({ id }) => health?.shouldSkip(id, now())) : [];
  const preferred = models.filter((model) => !skipped.includes(model));
  let ownFailure: unknown;

  for (const model of [...preferred, ...skipped]) {
    const isOwn = model === request.model;
    try {
      // Waiting to retry a model is worse than asking the next one, so only the last choice is retried.
      const retry = requester.retries && model === (preferred.at(-1) ?? skipped.at(-1));
      const reply = await askModel(
        isOwn ? request : await requester.forModel(model),
        context,
        requester,
        retry,
      );
      health?.answered(model.id);
      return reply;
    } catch (error) {
      const isOutage = error instanceof PreambleError && OUTAGES.has(error.code) && isProvidersWord(error);
      if (isOutage) health?.failed(model.id, now());
      if (requester.hasAnswered() || context.signal?.aborted || (isOwn && !isOutage)) throw error;
      if (isOwn) ownFailure = error;
    }
  }
  // A fallback may refuse what the request's own model would take, so its error would mislead.
  throw ownFailure;
}

/** After silence or a lost connection the request may be running, and a second one would be billed too. */
function isProvidersWord({ details }: PreambleError): boolean {
  return details?.providerStatus !== undefined;
}

async function askModel<Request extends ModelRequest>(
  request: Request,
  context: ExchangeContext,
  requester: Requester<Request>,
  retry: boolean,
): Promise<Reply> {
  for (let retries = 0; ; retries++) {
    try {
      return await sendOnce(request, context, requester, retry);
    } catch (error) {
      if (!(error instanceof PreambleError)) throw error;
      const { providerTokens, staleThinking, beforeOutput } = error.details ?? {};
      const bare = staleThinking ? await requester.withoutThinking?.(request) : undefined;
      if (bare) return askModel(bare, context, requester, retry);
      const smaller =
        typeof providerTokens === "number" && (await requester.shrink?.(request, providerTokens));
      if (smaller) return askModel(smaller, context, requester, retry);
      // The provider retries what it refuses outright. A stream that began is an attempt, so it is retried here.
      const mayRetry = retry && beforeOutput && OUTAGES.has(error.code);
      if (!mayRetry || !(await context.provider.waitToRetry?.(retries, context.signal))) throw error;
    }
  }
}
