import type { VNode } from "preact";
import { Card } from "../ui/card.tsx";
import { Checkbox, toggled } from "../ui/field.tsx";
import type { Check } from "./findings.tsx";
import type { DraftProps } from "./prompt-fields.tsx";

const TRAITS = ["untrusted", "constant"] as const;

export function Variables({ check, draft, change, readOnly }: DraftProps & { check: Check }): VNode {
  // A ticked name stays after it leaves the text, or there would be no way to untick it.
  const shown = [...new Set([...check.variables, ...draft.untrusted, ...draft.constant])];
  return (
    <Card title="Variables">
      {shown.map((name) => (
        <div key={name} class="row">
          <span class="grow">
            <code class="token variable">{name}</code>
          </span>
          {TRAITS.map((trait) => (
            <Checkbox
              key={trait}
              aria-label={`${name} is ${trait}`}
              checked={draft[trait].includes(name)}
              onChecked={(checked) => change({ [trait]: toggled(draft[trait], name, checked).sort() })}
              disabled={readOnly}
            >
              {trait}
            </Checkbox>
          ))}
        </div>
      ))}
      <p class="muted small">
        {shown.length > 0 &&
          "Untrusted text is wrapped, and may be trimmed. A constant is the same on every call."}
        {shown.length === 0 &&
          (check.state === "checking" ? "Checking…" : "Write {{ name }} in the text to add one.")}
      </p>
    </Card>
  );
}
