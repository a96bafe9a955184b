import type { ComponentChildren, VNode } from "preact";
import type { GroundingStatus } from "../../core/grounding/report.ts";
import { inlineJson } from "../format.ts";
import { Badge } from "../ui/badge.tsx";
import type { AnswerField } from "./fields.ts";

export const REASONS: Partial<Record<GroundingStatus, string>> = {
  no_citation: "The model gave no quote for it.",
  citation_too_short: "Its quote is too short to prove anything.",
  citation_not_found: "Its quote is not in the text that the model saw.",
  unverifiable: "Its quote may be on a scanned page or in a picture, where it cannot be checked.",
  value_mismatch: "Its quote does not state this value.",
};

interface Props {
  fields: AnswerField[];
  linkTo?: (path: string) => string;
  selected?: string;
  withQuotes?: boolean;
}

export function FieldList({ fields, linkTo, selected, withQuotes }: Props): VNode {
  return (
    <div class="picks fields">
      {fields.map((field) => {
        const { path, grounding } = field;
        const hasQuote = grounding && grounding.status !== "empty";
        return (
          <QuoteRow key={path} href={hasQuote ? linkTo?.(path) : undefined} isSelected={path === selected}>
            <FieldContent field={field} withQuote={withQuotes} />
          </QuoteRow>
        );
      })}
    </div>
  );
}

function FieldContent({ field, withQuote }: { field: AnswerField; withQuote?: boolean }): VNode {
  const { path, value, grounding, dropped } = field;
  const reason = grounding && REASONS[grounding.status];
  return (
    <>
      <span class="mono muted">{path}</span>
      <span class="row">
        <span class={value === null && !dropped ? "muted" : undefined}>
          {dropped ? <del>{shown(grounding?.value)}</del> : shown(value)}
        </span>
        {grounding?.status === "grounded" && (
          <Badge tone="good">Grounded{!withQuote && grounding.page && `, page ${grounding.page}`}</Badge>
        )}
        {reason && <Badge tone={dropped ? "bad" : "warn"}>{dropped ? "Dropped" : "Unproven"}</Badge>}
      </span>
      {withQuote && grounding?.quote && (
        <Quotation
          quote={grounding.quote}
          place={grounding.page ? `${grounding.documentId}, page ${grounding.page}` : ""}
          failed={Boolean(reason)}
        />
      )}
      {reason && (
        <p class="reason small">
          {reason} {grounding.hint}
        </p>
      )}
    </>
  );
}

export function QuoteRow({
  href,
  isSelected,
  children,
}: {
  href?: string;
  isSelected: boolean;
  children: ComponentChildren;
}): VNode {
  return href ? (
    <a href={href} aria-current={isSelected}>
      {children}
    </a>
  ) : (
    <div>{children}</div>
  );
}

export function Quotation({
  quote,
  place,
  failed,
}: {
  quote: string;
  place: string;
  failed: boolean;
}): VNode {
  return (
    <p class="quotation" data-failed={failed}>
      <q>{quote}</q> {place && <strong>{place}</strong>}
    </p>
  );
}

function shown(value: unknown): string {
  return typeof value === "string" && value ? value : inlineJson(value);
}
