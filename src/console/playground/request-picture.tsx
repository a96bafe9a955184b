import type { VNode } from "preact";
import type { RunResult } from "../../client/index.ts";
import { count, json, percent, plural } from "../format.ts";
import { CacheOutcome, MarkerNote, TokenSplit } from "../runs/cache-report.tsx";
import { Bar } from "../ui/bar.tsx";
import { Disclosure } from "../ui/disclosure.tsx";
import { Notice } from "../ui/notice.tsx";
import { TextBlock } from "../ui/scroller.tsx";
import { type PicturedRequest, type Row, rowsOf } from "./request-rows.ts";

const PAINT_NAMES: Record<Row["paint"], string> = {
  read: "read from cache",
  written: "written to cache",
  full: "paid in full",
  marked: "marked for the cache",
  unmarked: "",
};

/** With a result it shows how each block was billed, and without one the plan. */
export function RequestPicture({ request, result }: { request: PicturedRequest; result?: RunResult }): VNode {
  const { budget, model, prefixSignature, warnings } = request;
  const rows = rowsOf(request, result);
  const widest = Math.max(1, ...rows.map(({ tokens, cut }) => tokens + cut));

  return (
    <>
      {result && (
        <div class="card-body stack tight">
          <TokenSplit usage={result.usage} attempts={result.attempts} />
          <CacheOutcome cache={result.cache} />
        </div>
      )}
      <ol class="blocks" aria-label="Blocks">
        {rows.map(({ name, tokens, cut, paint, marker }, index) => (
          <li key={index} data-billing={paint}>
            <span class="clip" title={name}>
              {name}
            </span>
            <span class="muted small">{tokens === 0 && cut > 0 ? "dropped" : PAINT_NAMES[paint]}</span>
            <span class="mono">{count(tokens)}</span>
            <Bar
              of={widest}
              segments={[
                [paint, tokens],
                ["cut", cut],
              ]}
            />
            {cut > 0 && <p class="cut-note small">The budget cut {plural(cut, "token")}.</p>}
            {marker && <MarkerNote marker={marker} />}
          </li>
        ))}
      </ol>
      <div class="card-body stack tight">
        <p class="muted small">
          About {count(budget.used)} of the {count(budget.limit)} tokens that fit (
          {percent(budget.used / budget.limit)}) on {model}.
          {!result && request.cache.markers.length === 0 && " No cache marker is planned."}
        </p>
        {!result &&
          warnings.map(({ message }) => (
            <Notice key={message} tone="warn">
              {message}
            </Notice>
          ))}
      </div>
      <Disclosure
        summary={
          <>
            <span class="grow">Exact request</span>
            <span class="mono muted" title="Prefix signature">
              {prefixSignature}
            </span>
          </>
        }
      >
        {() => <TextBlock label="The provider's request" text={withoutFiles(json(request.request))} />}
      </Disclosure>
    </>
  );
}

/** Megabytes of base64 would say nothing, and take the browser seconds to lay out. */
function withoutFiles(body: string): string {
  return body.replace(
    /^( *"data": ")([\w+/=]{1000})([\w+/=]*)"/gm,
    (_, key: string, head: string, rest: string) =>
      `${key}${head.slice(0, 40)}… (${plural(head.length + rest.length, "character")} of base64)"`,
  );
}
