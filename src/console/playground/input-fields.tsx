import type { VNode } from "preact";
import { useAccess } from "../app/access.ts";
import { useSearch } from "../hooks/use-search.ts";
import { useStore } from "../store.ts";
import { Badge } from "../ui/badge.tsx";
import { Disclosure } from "../ui/disclosure.tsx";
import { AreaField, Checkbox, type Option, SelectField, TextField } from "../ui/field.tsx";
import { AgentPicker } from "../ui/pickers.tsx";
import { changeInputs, inputs, type TrialSetup, takesQuestion, type Value } from "./inputs.ts";

const CACHE_OPTIONS: Option[] = [
  ["", "Let the planner choose"],
  ["5m", "For 5 minutes"],
  ["1h", "For 1 hour"],
  ["documents", "Documents too"],
  ["off", "Off"],
];

export function InputFields({ setups }: { setups: TrialSetup[] }): VNode {
  const { variables, question } = useStore(inputs);
  const names = new Set(setups.flatMap(({ version }) => version?.variables ?? []));
  const takesJson = setups.some(({ version }) => version?.definition.syntax === "jinja");

  return (
    <>
      {[...names].map((name) => {
        const value = variables.get(name) ?? { text: "", isJson: false };
        const change = (to: Partial<Value>): void =>
          changeInputs({ variables: new Map(variables).set(name, { ...value, ...to }) });
        const aside = takesJson && (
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

export function RunOptions(): VNode {
  const { can } = useAccess();
  const { window, maxTokens, cache } = useStore(inputs);
  const [{ agent = "" }, setSearch] = useSearch();
  const set = [window, maxTokens, cache, agent].filter(Boolean).length;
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
          <SelectField
            label="Cache"
            options={CACHE_OPTIONS}
            value={cache}
            onValue={(cache) => changeInputs({ cache })}
          />
        </>
      )}
    </Disclosure>
  );
}
