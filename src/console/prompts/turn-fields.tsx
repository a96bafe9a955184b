import type { VNode } from "preact";
import type { PromptMessage } from "../../core/prompts/definition.ts";
import { CodeEditor } from "../editor/code-editor.tsx";
import { errorAt, linesAt } from "../editor/marks.ts";
import { Rows } from "../editor/rows.tsx";
import { SelectField } from "../ui/field.tsx";
import type { DraftProps } from "./prompt-fields.tsx";

export function TurnFields({ draft: { messages, syntax }, change, marks, readOnly }: DraftProps): VNode {
  const { error } = errorAt(
    marks.filter(({ path }) => path === "/messages"),
    "/messages",
  );
  return (
    <fieldset>
      <legend>
        <span class="label">Turns</span>{" "}
        <span class="muted small">An exchange between the system text and the template</span>
      </legend>
      <Rows<PromptMessage>
        noun="turn"
        rows={messages}
        onRows={(messages) => change({ messages })}
        blank={{ role: messages.at(-1)?.role === "user" ? "assistant" : "user", text: "" }}
        readOnly={readOnly}
        movable
      >
        {({ role, text }, change, index) => (
          <CodeEditor
            label={`Turn ${index + 1}`}
            language={syntax}
            rows={2}
            value={text}
            onValue={(text) => change({ text })}
            readOnly={readOnly}
            {...linesAt(marks, `/messages/${index}`)}
            aside={
              <SelectField
                bare
                label={`Speaker of turn ${index + 1}`}
                options={[
                  ["user", "User"],
                  ["assistant", "Assistant"],
                ]}
                value={role}
                onValue={(role) => change({ role: role === "user" ? role : "assistant" })}
                disabled={readOnly}
              />
            }
          />
        )}
      </Rows>
      {error && <p class="field-error">{error}</p>}
    </fieldset>
  );
}
