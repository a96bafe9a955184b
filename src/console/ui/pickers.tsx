import type { VNode } from "preact";
import type { Effort } from "../../core/models/catalog.ts";
import { useAccess } from "../app/access.ts";
import { useAgents, usePrompts } from "../hooks/use-catalog.ts";
import { useLookup } from "../hooks/use-lookup.ts";
import { useQuery } from "../hooks/use-query.ts";
import { type Option, SelectField } from "./field.tsx";

interface Props {
  /** What the empty value means. */
  none: string;
  value: string;
  onValue: (value: string) => void;
  name?: string;
  error?: string;
  bare?: boolean;
  disabled?: boolean;
}

const EFFORTS: Effort[] = ["low", "medium", "high", "xhigh", "max"];

export function asEffort(value: string): Effort | undefined {
  return EFFORTS.find((effort) => effort === value);
}

export function EffortPicker({ none, ...rest }: Props): VNode {
  const options = EFFORTS.map((effort): Option => [effort, effort]);
  return <SelectField label="Effort" options={[["", none], ...options]} {...rest} />;
}

function useModels(): Option[] {
  const { client } = useAccess();
  const models = useLookup(useQuery((signal) => client.models({ signal }), []))?.data ?? [];
  return models.map(({ id }) => [id, id]);
}

export function ModelPicker({ none, ...rest }: Props): VNode {
  return <SelectField label="Model" options={[["", none], ...useModels()]} {...rest} />;
}

const MAX_FALLBACKS = 3;

type FallbackProps = Omit<Props, "value" | "onValue"> & {
  value: string[];
  onValue: (models: string[]) => void;
};

/** One picker for each model, in the order in which they are tried, and one to add the next. */
export function FallbackPicker({ none, value, onValue, error, ...rest }: FallbackProps): VNode {
  const models = useModels();
  const slots = [...value, ""].slice(0, rest.disabled ? value.length || 1 : MAX_FALLBACKS);
  return (
    <>
      {slots.map((chosen, index) => (
        <SelectField
          key={index}
          label={index === 0 ? "Fallback model" : `Fallback model ${index + 1}`}
          hint={index === 0 && "It answers while the model is down or overloaded."}
          error={index === 0 ? error : undefined}
          options={[
            ["", index === 0 ? none : "None"],
            ...models.filter(([id]) => id === chosen || !value.includes(id)),
          ]}
          value={chosen}
          onValue={(model) => onValue(value.toSpliced(index, 1, model).filter(Boolean))}
          {...rest}
        />
      ))}
    </>
  );
}

export function AgentPicker({ none, ...rest }: Props): VNode {
  const options = (useLookup(useAgents()) ?? []).map(({ id, name }): Option => [id, name]);
  return <SelectField label="Agent" options={[["", none], ...options]} {...rest} />;
}

export function PromptPicker({ none, ...rest }: Props): VNode {
  const options = (useLookup(usePrompts()) ?? []).map(({ id, name }): Option => [id, name]);
  return <SelectField label="Prompt" options={[["", none], ...options]} {...rest} />;
}
