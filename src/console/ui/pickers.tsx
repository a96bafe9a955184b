import type { VNode } from "preact";
import type { Effort } from "../../core/models/catalog.ts";
import { useAccess } from "../app/access.ts";
import { useAgents, usePrompts } from "../hooks/use-catalog.ts";
import { useQuery } from "../hooks/use-query.ts";
import { type Option, SelectField } from "./field.tsx";

interface Props {
  /** What the empty value means. */
  none: string;
  value: string;
  onValue: (value: string) => void;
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

export function ModelPicker({ none, ...rest }: Props): VNode {
  const { client } = useAccess();
  const models = useQuery((signal) => client.models({ signal }), []).data?.data ?? [];
  return (
    <SelectField
      label="Model"
      options={[["", none], ...models.map(({ id }): Option => [id, id])]}
      {...rest}
    />
  );
}

export function AgentPicker({ none, ...rest }: Props): VNode {
  const options = (useAgents().data ?? []).map(({ id, name }): Option => [id, name]);
  return <SelectField label="Agent" options={[["", none], ...options]} {...rest} />;
}

export function PromptPicker({ none, ...rest }: Props): VNode {
  const options = (usePrompts().data ?? []).map(({ id, name }): Option => [id, name]);
  return <SelectField label="Prompt" options={[["", none], ...options]} {...rest} />;
}
