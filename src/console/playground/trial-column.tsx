import type { VNode } from "preact";
import { PreambleError } from "../../client/index.ts";
import { useAccess } from "../app/access.ts";
import { useQuery } from "../hooks/use-query.ts";
import { useStore } from "../store.ts";
import { Card } from "../ui/card.tsx";
import { describeError } from "../ui/describe-error.ts";
import { Empty } from "../ui/empty.tsx";
import { Loaded } from "../ui/loaded.tsx";
import { AnswerCard } from "./answer-card.tsx";
import { inputs, isSameInputs, requestFor, type TrialSetup } from "./inputs.ts";
import { RequestPicture } from "./request-picture.tsx";
import type { Trial } from "./trials.ts";

const PAUSE_MS = 400;

interface Props {
  column: number;
  setup: TrialSetup;
  trial: Trial | undefined;
}

export function TrialColumn({ column, setup, trial }: Props): VNode {
  const { can } = useAccess();
  const given = useStore(inputs);
  const isOutdated = trial !== undefined && !isSameInputs(trial.inputs, given);
  const result = isOutdated ? undefined : trial?.result;
  return (
    <div class="trial">
      <AnswerCard column={column} version={setup.version} trial={trial} isOutdated={isOutdated} />
      {result?.sent ? (
        <Card
          title="Request"
          note={(result.attempts ?? 1) > 1 ? "as sent in the last attempt" : "as sent"}
          flush
        >
          <RequestPicture request={{ ...result, ...result.sent }} result={result} />
        </Card>
      ) : (
        can("read") && <NextRequest setup={setup} />
      )}
    </div>
  );
}

function NextRequest({ setup }: { setup: TrialSetup }): VNode {
  const { client } = useAccess();
  const given = useStore(inputs);
  const query = useQuery(
    async (signal) => client.preview({ ...requestFor(setup, given), signal }),
    [given],
    PAUSE_MS,
  );
  // While the form is incomplete, show the API's validation error as a hint and not as a failure.
  const unfinished = query.error instanceof PreambleError && query.error.status === 400;
  return (
    <Card title="Request" note="preview" flush>
      {unfinished ? (
        <div class="loaded" aria-busy={query.loading}>
          <Empty icon="list" title="Not ready to send">
            {describeError(query.error)}
          </Empty>
        </div>
      ) : (
        <Loaded query={query}>{(preview) => <RequestPicture request={preview} />}</Loaded>
      )}
    </Card>
  );
}
