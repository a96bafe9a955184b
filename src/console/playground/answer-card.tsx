import type { VNode } from "preact";
import type { PromptVersion, RunResult } from "../../client/index.ts";
import { address } from "../address.ts";
import { useAccess } from "../app/access.ts";
import { CitationList, CitedText } from "../evidence/citations.tsx";
import { FieldList } from "../evidence/field-list.tsx";
import { fieldsOf, hasEvidence } from "../evidence/fields.ts";
import { historyOf, RepairHistory } from "../evidence/repair-history.tsx";
import { UnseenNotice } from "../evidence/verdict.tsx";
import { json, plural, price } from "../format.ts";
import { MODIFIER } from "../hooks/use-shortcut.ts";
import { CacheBadge } from "../runs/cache-report.tsx";
import { Badge } from "../ui/badge.tsx";
import { Button, LinkButton } from "../ui/button.tsx";
import { Card } from "../ui/card.tsx";
import { CopyButton } from "../ui/copy-button.tsx";
import { Empty } from "../ui/empty.tsx";
import { Skeleton } from "../ui/loaded.tsx";
import { ErrorNotice, Notice } from "../ui/notice.tsx";
import { Scroller, TextBlock } from "../ui/scroller.tsx";
import { stopTrials, type Trial } from "./trials.ts";

interface Props {
  column: number;
  version: PromptVersion | undefined;
  trial: Trial | undefined;
  /** The form has changed since the trial began. */
  isOutdated: boolean;
}

export function AnswerCard({ column, version, trial, isOutdated }: Props): VNode {
  const result = trial?.result;
  const isObject = result?.object !== undefined;
  const evidence = (field?: string): string => address("/evidence", { column: column || null, field });
  const isRunning = trial?.status === "running";
  const stop = isRunning && (
    <Button icon="stop" onClick={stopTrials}>
      Stop
    </Button>
  );
  const actions = result && (
    <>
      <CopyButton label="Copy the answer" text={isObject ? json(result.object) : result.text} />
      {hasEvidence(result) && (
        <LinkButton href={evidence()} icon="quote">
          Evidence
        </LinkButton>
      )}
    </>
  );

  return (
    <Card title={version ? `Answer of v${version.version}` : "Answer"} actions={stop || actions} flush>
      {!trial && (
        <Empty icon="play" title="No answer yet">
          Press Run, or {MODIFIER}+Enter.
        </Empty>
      )}
      {isOutdated && (
        <Notice tone="warn">This is for earlier inputs. Run again to use those in the form.</Notice>
      )}
      {result && <UnseenNotice result={result} />}
      {isRunning && !trial.text && <Skeleton />}
      {isObject ? (
        <FieldList fields={fieldsOf(result)} linkTo={evidence} />
      ) : (
        trial?.text && (
          <Scroller label={`Answer ${column + 1}`} kind={isRunning ? "answer streaming" : "answer"}>
            <CitedText text={trial.text} citations={result?.citations} />
          </Scroller>
        )
      )}
      {result?.citations && <CitationList citations={result.citations} linkTo={evidence} />}
      {trial && <Remarks trial={trial} />}
      {result && <Receipt result={result} />}
    </Card>
  );
}

function Remarks({ trial: { status, result, error } }: { trial: Trial }): VNode {
  // What was trimmed is said above the answer, in plainer words.
  const warnings = result?.warnings.filter(({ code }) => code !== "trimmed");
  const history = historyOf(error);
  return (
    <>
      <div class="card-body stack tight">
        <ErrorNotice error={error} />
        {status === "stopped" && <Notice tone="plain">Stopped.</Notice>}
        {status === "interrupted" && <Interrupted />}
        {result?.toolCalls?.map(({ id, name, input }) => (
          <TextBlock key={id} label={`Call ${id}`} text={`${name}(${json(input)})`} />
        ))}
        {warnings?.map(({ message }) => (
          <Notice key={message} tone="warn">
            {message}
          </Notice>
        ))}
      </div>
      <RepairHistory history={history} />
    </>
  );
}

function Interrupted(): VNode {
  const { can } = useAccess();
  return (
    <Notice tone="warn" action={can("read") && <LinkButton href="/runs">See runs</LinkButton>}>
      This call was cut off before its answer came in full. It may have been billed, and Run makes a new one.
    </Notice>
  );
}

function Receipt({ result }: { result: RunResult }): VNode {
  const { can } = useAccess();
  const { id, costUsd, usage, model, cache, warnings, attempts = 1, simulated } = result;
  const isFallback = warnings.some(({ code }) => code === "fallback_model");
  return (
    <footer class="row small">
      <strong>{costUsd === null ? "Price unknown" : price(costUsd)}</strong>
      <span class="muted">{plural(usage.outputTokens, "token")} out</span>
      <Badge tone={isFallback ? "warn" : "plain"}>{isFallback ? `Fallback: ${model}` : model}</Badge>
      <CacheBadge outcome={cache.outcome} />
      {attempts > 1 && <Badge tone="warn">{attempts} attempts</Badge>}
      {simulated && <Badge>Simulated</Badge>}
      <span class="grow" />
      {can("read") && <a href={`/runs/${id}`}>Run details</a>}
    </footer>
  );
}
