import type { Attempt } from "../core/exchange/attempt.ts";
import type { EndAttempt, Trace } from "../core/exchange/trace.ts";
import { totalInput, toUsd } from "../core/models/cost.ts";
import type { LedgerEntry } from "../store/ledger/entry.ts";

/** W3C Trace Context, in which neither id may be all zeros. */
const TRACEPARENT = /^(?!ff)[\da-f]{2}-(?!0{32})[\da-f]{32}-(?!0{16})[\da-f]{16}-[\da-f]{2}(?=$|(?<!^00.*)-)/;

/** A header that is not valid is ignored, as the standard asks. What a later version adds is left off. */
export function readTraceparent(header: string | undefined): string | undefined {
  return header && TRACEPARENT.exec(header)?.[0];
}

/** A span for one run, and one inside it for each attempt, named as in OpenTelemetry's GenAI conventions. They hold no content. */
export class RunSpans implements Trace {
  readonly #tracing: Tracing;
  #run: Span | undefined;

  constructor(tracing: Tracing) {
    this.#tracing = tracing;
  }

  // Not `enterSpan`, since a streamed answer outlives the call that began it.
  startRun(): void {
    const span = this.#tracing.startSpan("invoke_agent");
    if (span.isTraced) this.#run = span;
    else span.end();
  }

  startAttempt(attempt: Attempt): EndAttempt | undefined {
    if (!this.#run) return undefined;
    const { model } = attempt;
    const span = this.#tracing.withActiveSpan(this.#run, () => this.#tracing.startSpan(`chat ${model}`));
    return (ending) => {
      const { usage } = attempt;
      span.setAttributes({
        "gen_ai.operation.name": "chat",
        "gen_ai.request.model": model,
        "gen_ai.usage.input_tokens": totalInput(usage),
        "gen_ai.usage.cache_read.input_tokens": usage.cacheReadTokens,
        "gen_ai.usage.cache_creation.input_tokens": usage.cacheWrite5mTokens + usage.cacheWrite1hTokens,
        "gen_ai.usage.output_tokens": usage.outputTokens,
        ...("stopReason" in ending && {
          "gen_ai.response.model": attempt.model,
          "gen_ai.response.finish_reasons": [ending.stopReason],
        }),
      });
      end(span, "errorCode" in ending ? ending.errorCode : null);
    };
  }

  endRun(run: LedgerEntry): void {
    const span = this.#run;
    if (!span) return;
    // Tokens are on the attempts alone, so that a sum over a trace counts them once.
    span.setAttributes({
      "gen_ai.operation.name": "invoke_agent",
      "gen_ai.agent.id": run.agentId,
      "preamble.run.id": run.id,
      "preamble.prompt.ref": run.promptRef ?? undefined,
      "preamble.cache.outcome": run.cache?.outcome,
      "preamble.cost_usd": toUsd(run.costNano) ?? undefined,
    });
    const [, traceId, spanId, flags = ""] = run.traceparent?.split("-") ?? [];
    if (traceId && spanId)
      span.addLink({ context: { traceId, spanId, traceFlags: Number.parseInt(flags, 16) } });
    end(span, run.errorCode);
  }
}

function end(span: Span, errorCode: string | null): void {
  span.setAttribute("gen_ai.provider.name", "anthropic");
  if (errorCode) span.setAttribute("error.type", errorCode).setStatus({ code: "error" });
  span.end();
}
