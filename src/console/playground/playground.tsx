import type { VNode } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import type { Prompt } from "../../client/index.ts";
import type { Query } from "../address.ts";
import { useAccess } from "../app/access.ts";
import { useQuery } from "../hooks/use-query.ts";
import { useSearch } from "../hooks/use-search.ts";
import { MODIFIER, useShortcut } from "../hooks/use-shortcut.ts";
import { useStore } from "../store.ts";
import { Button } from "../ui/button.tsx";
import { Card } from "../ui/card.tsx";
import { Loaded } from "../ui/loaded.tsx";
import { Page } from "../ui/page.tsx";
import { Documents } from "./documents.tsx";
import { InputFields, RunOptions } from "./input-fields.tsx";
import { inputs, keyOf, type TrialSetup } from "./inputs.ts";
import { SetupFields } from "./setup-fields.tsx";
import { TrialColumn } from "./trial-column.tsx";
import { startTrials, trials } from "./trials.ts";

/** Coming back by the sidebar finds the playground as it was left. */
let lastSearch: Query = {};

export function Playground(): VNode {
  const access = useAccess();
  const { client, can } = access;
  const [search, setSearch] = useSearch();
  const runs = useStore(trials);
  const results = useRef<HTMLDivElement>(null);

  useLayoutEffect(() => {
    if (Object.keys(search).length === 0) setSearch(lastSearch);
  }, []);
  useLayoutEffect(() => {
    lastSearch = search;
  });

  const chosen = useQuery(
    async (signal): Promise<{ prompt?: Prompt; setups: TrialSetup[] }> => {
      const { prompt: id, agent, a, b } = search;
      if (!id) return { setups: [{ version: undefined, agentId: agent ?? "default" }] };
      const prompt = await client.prompts.get(id, { signal });
      const numbers = [Number(a) || prompt.version, Number(b)].filter(Boolean);
      const versions = await Promise.all(
        numbers.map((number) => client.prompts.versions.get(id, number, { signal })),
      );
      return {
        prompt,
        setups: versions.map((version) => ({ version, agentId: agent ?? prompt.agentId ?? "default" })),
      };
    },
    [search.prompt, search.a, search.b, search.agent],
  );
  const { prompt, setups = [] } = chosen.data ?? {};
  const ready = can("run") && !chosen.loading && !chosen.error;
  const run = (): void => {
    if (!ready) return;
    startTrials(access, setups, inputs.value);
    // On a narrow screen the answer is below the form.
    results.current?.querySelector("section")?.scrollIntoView({ block: "nearest" });
  };
  useShortcut("Enter", run);

  return (
    <Page title="Playground">
      <div class="split narrow-first playground">
        <Card flush>
          <div class="card-body stack">
            {can("read") && <SetupFields prompt={prompt} />}
            <InputFields setups={setups} />
            <Documents />
          </div>
          <RunOptions />
          <footer class="stack tight">
            <Button
              tone="primary"
              icon="play"
              disabled={!ready}
              busy={runs.some((trial) => trial.running)}
              title={`${MODIFIER}+Enter`}
              onClick={run}
            >
              {setups.length > 1 ? "Run both" : "Run"}
            </Button>
            {!can("run") && <p class="muted small">This key lacks the run scope, and can only preview.</p>}
          </footer>
        </Card>
        <Loaded query={chosen}>
          {() => (
            <div ref={results} class="trials" data-columns={setups.length}>
              {setups.map((setup, column) => (
                <TrialColumn
                  key={`${column} ${keyOf(setup)}`}
                  column={column}
                  setup={setup}
                  trial={runs[column]?.key === keyOf(setup) ? runs[column] : undefined}
                />
              ))}
            </div>
          )}
        </Loaded>
      </div>
    </Page>
  );
}
