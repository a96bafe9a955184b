import type { VNode } from "preact";
import type { AnswerCitation } from "../../core/grounding/report.ts";
import { Badge } from "../ui/badge.tsx";
import { Quotation, QuoteRow, REASONS } from "./field-list.tsx";

/** An answer's text, with each citation's number after the claim that it supports. */
export function CitedText({ text, citations = [] }: { text: string; citations?: AnswerCitation[] }): VNode {
  const marks = citations
    .map(({ answerEnd: end, status }, index) => ({ end, status, number: index + 1 }))
    .sort((a, b) => a.end - b.end);
  return (
    <>
      {marks.map(({ end, status, number }, index) => [
        text.slice(marks[index - 1]?.end ?? 0, end),
        <sup key={number} class="cite" data-failed={status !== "grounded"}>
          [{number}]
        </sup>,
      ])}
      {text.slice(marks.at(-1)?.end ?? 0)}
    </>
  );
}

interface Props {
  citations: AnswerCitation[];
  /** Leads to a citation in its document, given its number. */
  linkTo?: (number: string) => string;
  selected?: string;
}

export function CitationList({ citations, linkTo, selected }: Props): VNode {
  return (
    <section class="picks fields" aria-label="Sources">
      {citations.length === 0 && <p class="muted small">The answer quotes no document.</p>}
      {citations.map((citation, index) => {
        const { status, title, documentId, quote, page } = citation;
        const number = String(index + 1);
        const reason = REASONS[status];
        return (
          <QuoteRow key={number} href={linkTo?.(number)} isSelected={number === selected}>
            <span class="mono muted">[{number}]</span>
            <span class="row">
              <span>{title ?? documentId ?? "No document"}</span>
              <Badge tone={reason ? "warn" : "good"}>{reason ? "Unproven" : "Found"}</Badge>
            </span>
            <Quotation quote={quote} place={page ? `page ${page}` : ""} failed={Boolean(reason)} />
            {reason && <p class="reason small">{reason}</p>}
          </QuoteRow>
        );
      })}
    </section>
  );
}
