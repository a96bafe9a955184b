import type { VNode } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import type { Prompt } from "../../client/index.ts";
import type { Query } from "../address.ts";
import { useAccess } from "../app/access.ts";
import { useQuery } from "../hooks/use-query.ts";
import { useSearch } from "../hooks/use-search.ts";
import { MODIFIER, useShortcut } from "../hooks/use-shortcut.ts";
import { TabStore } from "../tab-store.ts";
import { Button } from "../ui/button.tsx";
import { Card } from "../ui/card.tsx";
import { Loaded } from "../ui/loaded.tsx";
import { Notice } from "../ui/notice.tsx";
import { Page } from "../ui/page.tsx";
import { compareTrials } from "./comparison.ts";
import { Documents, InputFields, RunOptions } from "./input-fields.tsx";
import { changeInputs, inputs, keyOf, type TrialSetup } from "./inputs.ts";
import { OpenedRun, OpenRun } from "./opened-run.tsx";
import { SetupFields } from "./setup-fields.tsx";
import { TrialColumn } from "./trial-column.tsx";
import { isUnderWay, startTrials, trialsOf, useTrials } from "./trials.ts";

/** Coming back by the sidebar finds the playground as it was left. */
const lastSearch = new TabStore<Query>("playground.setup", {}, { toKept: (search) => search });

export function Playground(): VNode {
  const access = useAccess();
  const { client, can } = access;
  const [search, setSearch] = useSearch();
  const trials = useTrials();
  lastSearch.open(access.account.id);
  const results = useRef<HTMLDivElement>(null);

  useLayoutEffect(() => {
    if (Object.keys(search).length === 0) setSearch(lastSearch.value);
  }, []);
  useLayoutEffect(() => {
    lastSearch.set({ ...search, run: null });
  });

  const chosen = useQuery(
    async (signal): Promise<{ asked?: string; prompt?: Prompt; setups: TrialSetup[] }> => {
      const { prompt: id, agent, a, b } = search;
      if (!id) return { asked: id, setups: [{ version: undefined, agentId: agent ?? "default" }] };
      const prompt = await client.prompts.get(id, { signal });
      const numbers = [Number(a) || prompt.version, Number(b)].filter(Boolean);
      const versions = await Promise.all(
        numbers.map((number) => client.prompts.versions.get(id, number, { signal })),
      );
      return {
        asked: id,
        prompt,
        setups: versions.map((version) => ({ version, agentId: agent ?? prompt.agentId ?? "default" })),
      };
    },
    [search.prompt, search.a, search.b, search.agent],
  );
  // While another version loads the form stays, and keeps the focus. Another prompt's form would mislead.
  const own = chosen.data?.asked === search.prompt ? chosen.data : undefined;
  const { prompt, setups = [] } = own ?? {};
  const shown = trialsOf(setups, trials);
  const comparison = compareTrials(shown);
  const ready = can("run") && own !== undefined && !chosen.loading && !chosen.error;
  const run = (): void => {
    if (!ready) return;
    changeInputs({ lostDocuments: undefined });
    startTrials(access, setups, inputs.value);
    // On a narrow screen the answer is below the form.
    results.current?.querySelector("section")?.scrollIntoView({ block: "nearest" });
  };
  useShortcut("Enter", run);

  return (
    <Page title="Playground">
      {search.run ? <OpenRun key={search.run} id={search.run} /> : <OpenedRun />}
      <div class="split narrow-first playground">
        <Card flush>
          <div class="card-body stack">
            {can("read") && <SetupFields prompt={prompt} />}
            <InputFields setups={setups} />
            <Documents setups={setups} />
          </div>
          <RunOptions />
          <footer class="stack tight">
            <Button
              tone="primary"
              icon="play"
              disabled={!ready}
              busy={isUnderWay(shown)}
              title={`${MODIFIER}+Enter`}
              onClick={run}
            >
              {setups.length > 1 ? "Run both" : "Run"}
            </Button>
            {!can("run") && <p class="muted small">This key lacks the run scope, and can only preview.</p>}
          </footer>
        </Card>
        <Loaded query={{ ...chosen, data: own }}>
          {() => (
            <div class="stack">
              {comparison && <Notice tone="plain">{comparison}</Notice>}
              <div ref={results} class="trials" data-columns={setups.length}>
                {setups.map((setup, column) => (
                  <TrialColumn
                    key={`${column} ${keyOf(setup)}`}
                    column={column}
                    setup={setup}
                    trial={shown[column]}
                  />
                ))}
              </div>
            </div>
          )}
        </Loaded>
      </div>
    </Page>
  );
}
