import type { VNode } from "preact";
import { Button } from "./button.tsx";

export function FilterChip({
  label,
  value,
  onRemove,
}: {
  label: string;
  value: string;
  onRemove: () => void;
}): VNode {
  return (
    <Button icon="close" title="Remove this filter" onClick={onRemove}>
      <span class="muted">{label}</span> <span class="chip-value clip">{value}</span>
    </Button>
  );
}
