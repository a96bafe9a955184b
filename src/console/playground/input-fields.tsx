import type { VNode } from "preact";
import { useAccess } from "../app/access.ts";
import { DocumentFields } from "../documents/document-fields.tsx";
import { withDocument } from "../documents/read-files.ts";
import { useSearch } from "../hooks/use-search.ts";
import { useStore } from "../store.ts";
import { Badge } from "../ui/badge.tsx";
import { Button } from "../ui/button.tsx";
import { Disclosure } from "../ui/disclosure.tsx";
import { AreaField, Checkbox, type Option, SelectField, TextField } from "../ui/field.tsx";
import { AgentPicker } from "../ui/pickers.tsx";
import {
  asksForQuotes,
  changeInputs,
  inputs,
  mayAskForQuotes,
  type TrialSetup,
  takesQuestion,
  type Variable,
} from "./inputs.ts";

const CACHE_OPTIONS: Option[] = [
  ["", "Let the planner choose"],
  ['{"ttl":"5m"}', "For 5 minutes"],
  ['{"ttl":"1h"}', "For 1 hour"],
  ['{"documents":true}', "Documents too"],
  ["false", "Off"],
];

export function InputFields({ setups }: { setups: TrialSetup[] }): VNode {
  const { variables, question } = useStore(inputs);
  const names = new Set(setups.flatMap(({ version }) => version?.variables ?? []));
  const takesJson = setups.some(({ version }) => version?.definition.syntax === "jinja");

  return (
    <>
      {[...names].map((name) => {
        const at = variables.findIndex((other) => other.name === name);
        const value = variables[at] ?? { name, text: "", isJson: false };
        const change = (to: Partial<Variable>): void =>
          changeInputs({
            variables: variables.toSpliced(at < 0 ? variables.length : at, 1, { ...value, ...to }),
          });
        const aside = (takesJson || value.isJson) && (
          <Checkbox
            aria-label={`${name} is JSON`}
            checked={value.isJson}
            onChecked={(isJson) => change({ isJson })}
          >
            JSON
          </Checkbox>
        );
        return (
          <AreaField
            key={name}
            label={name}
            aside={aside}
            rows={1}
            value={value.text}
            onValue={(text) => change({ text })}
          />
        );
      })}
      {setups.some(takesQuestion) && (
        <AreaField label="Message" value={question} onValue={(question) => changeInputs({ question })} />
      )}
    </>
  );
}

export function Documents({ setups }: { setups: TrialSetup[] }): VNode {
  const given = useStore(inputs);
  const paste = (): void =>
    changeInputs({ documents: withDocument(given.documents, { id: "Pasted text", text: "", pasted: true }) });
  return (
    <div class="stack tight">
      <div class="row">
        <h2 class="label grow">Documents</h2>
        <Button tone="quiet" icon="plus" onClick={paste}>
          Paste text
        </Button>
      </div>
      <DocumentFields
        documents={given.documents}
        lost={given.lostDocuments}
        onChange={(change) => changeInputs({ documents: change(inputs.value.documents) })}
      />
      {setups.some((setup) => mayAskForQuotes(setup, given)) && (
        <Checkbox
          checked={setups.some((setup) => asksForQuotes(setup, given))}
          onChecked={(quotes) => changeInputs({ quotes })}
        >
          Quote the documents
        </Checkbox>
      )}
    </div>
  );
}

export function RunOptions(): VNode {
  const { can } = useAccess();
  const { window, safetyMargin, maxTokens, cache, output } = useStore(inputs);
  const [{ agent = "" }, setSearch] = useSearch();
  const set = [window, safetyMargin, maxTokens, cache, output, agent].filter(Boolean).length;
  const summary = (
    <>
      <span class="grow">Options</span>
      {set > 0 && <Badge tone="accent">{set} set</Badge>}
    </>
  );
  return (
    <Disclosure summary={summary}>
      {() => (
        <>
          {can("read") && (
            <AgentPicker
              none="The prompt's, or the default"
              value={agent}
              onValue={(agent) => setSearch({ agent })}
            />
          )}
          <div class="pair">
            <TextField
              label="Window"
              inputMode="numeric"
              placeholder="The model's"
              value={window}
              onValue={(window) => changeInputs({ window })}
            />
            <TextField
              label="Max tokens"
              inputMode="numeric"
              placeholder="The prompt's"
              value={maxTokens}
              onValue={(maxTokens) => changeInputs({ maxTokens })}
            />
          </div>
          <TextField
            label="Safety margin"
            inputMode="numeric"
            placeholder="5% of the window"
            value={safetyMargin}
            onValue={(safetyMargin) => changeInputs({ safetyMargin })}
          />
          <SelectField
            label="Cache"
            options={CACHE_OPTIONS}
            value={cache}
            onValue={(cache) => changeInputs({ cache })}
          />
          <AreaField
            label="Output as JSON"
            placeholder="The prompt's"
            rows={1}
            value={output}
            onValue={(output) => changeInputs({ output })}
          />
        </>
      )}
    </Disclosure>
  );
}
