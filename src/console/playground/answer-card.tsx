import type { VNode } from "preact";
import { PreambleError, type PromptVersion, type RunResult } from "../../client/index.ts";
import { address } from "../address.ts";
import { useAccess } from "../app/access.ts";
import { FieldList } from "../evidence/field-list.tsx";
import { fieldsOf } from "../evidence/fields.ts";
import { historyOf, RepairHistory } from "../evidence/repair-history.tsx";
import { json, money, plural } from "../format.ts";
import { MODIFIER } from "../hooks/use-shortcut.ts";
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
}

export function AnswerCard({ column, version, trial }: Props): VNode {
  const result = trial?.result;
  const isObject = result?.object !== undefined;
  const evidence = (field?: string): string => address("/evidence", { column: column || null, field });
  const stop = trial?.running && (
    <Button icon="stop" onClick={stopTrials}>
      Stop
    </Button>
  );
  const actions = result && (
    <>
      <CopyButton label="Copy the answer" text={isObject ? json(result.object) : result.text} />
      {isObject && (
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
      {trial?.running && !trial.text && <Skeleton />}
      {isObject ? (
        <FieldList fields={fieldsOf(result)} linkTo={evidence} />
      ) : (
        trial?.text && (
          <Scroller label={`Answer ${column + 1}`} kind={trial.running ? "answer streaming" : "answer"}>
            {trial.text}
          </Scroller>
        )
      )}
      {trial && <Remarks trial={trial} />}
      {result && <Receipt result={result} />}
    </Card>
  );
}

function Remarks({ trial: { result, error } }: { trial: Trial }): VNode {
  const stopped = error instanceof PreambleError && error.code === "request_aborted";
  const history = historyOf(error);
  return (
    <>
      <div class="card-body stack tight">
        {stopped ? <Notice tone="plain">Stopped.</Notice> : <ErrorNotice error={error} />}
        {result?.toolCalls?.map(({ id, name, input }) => (
          <TextBlock key={id} label={`Call ${id}`} text={`${name}(${json(input)})`} />
        ))}
        {result?.warnings.map(({ message }) => (
          <Notice key={message} tone="warn">
            {message}
          </Notice>
        ))}
      </div>
      <RepairHistory history={history} />
    </>
  );
}

function Receipt({ result }: { result: RunResult }): VNode {
  const { can } = useAccess();
  const { id, costUsd, usage, attempts = 1, simulated } = result;
  return (
    <footer class="row small">
      <strong>{costUsd === null ? "Price unknown" : money(costUsd)}</strong>
      <span class="muted">{plural(usage.outputTokens, "token")} out</span>
      {attempts > 1 && <Badge tone="warn">{attempts} attempts</Badge>}
      {simulated && <Badge>Simulated</Badge>}
      <span class="grow" />
      {can("read") && <a href={`/runs/${id}`}>Run details</a>}
    </footer>
  );
}
