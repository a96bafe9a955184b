import type { VNode } from "preact";
import type { CiteOptions } from "../../core/output/spec.ts";
import { CodeEditor } from "../editor/code-editor.tsx";
import { errorAt, linesAt } from "../editor/marks.ts";
import { Rows } from "../editor/rows.tsx";
import { json } from "../format.ts";
import { Card } from "../ui/card.tsx";
import { Checkbox, SelectField, TextField } from "../ui/field.tsx";
import type { OutputDraft } from "./output-draft.ts";
import type { DraftProps } from "./prompt-fields.tsx";

const FIRST_SCHEMA = json({
  type: "object",
  properties: { answer: { type: ["string", "null"] } },
  required: ["answer"],
});

const MATCHES: [NonNullable<CiteOptions["match"]>, string][] = [
  ["text", "The text"],
  ["number", "The number"],
  ["date", "The date"],
  ["minorUnits", "The amount, in minor units"],
  ["days", "The period, in days"],
  ["months", "The period, in months"],
  ["years", "The period, in years"],
  ["quote", "Anything"],
];

interface Props extends Pick<DraftProps, "marks" | "readOnly"> {
  output: OutputDraft;
  set: (fields: Partial<OutputDraft>) => void;
  /** The paths of the schema's fields, to suggest. */
  fields: string[];
}

export function OutputFields({
  draft,
  change,
  marks,
  readOnly,
  fields,
}: DraftProps & { fields: string[] }): VNode {
  const { output } = draft;
  const set: Props["set"] = (edits) => change({ output: { ...output, ...edits } });
  const props = { output, set, marks, readOnly, fields };
  return (
    <Card title="Output">
      <SelectField
        label="The answer is"
        options={[
          ["text", "Text"],
          ["object", "JSON that fits a schema"],
        ]}
        value={output.type}
        onValue={(type) =>
          set(type === "object" ? { type, schema: output.schema || FIRST_SCHEMA } : { type: "text" })
        }
        disabled={readOnly}
      />
      {output.type === "text" ? (
        <Checkbox
          checked={output.citesDocuments}
          onChecked={(citesDocuments) => set({ citesDocuments })}
          disabled={readOnly}
        >
          Cite the call's documents
        </Checkbox>
      ) : (
        <>
          <CodeEditor
            label="Schema"
            hint="JSON Schema"
            language="json"
            value={output.schema}
            onValue={(schema) => set({ schema })}
            readOnly={readOnly}
            {...linesAt(marks, "/output/schema")}
          />
          <RuleFields {...props} />
          <CitedFields {...props} />
          <TextField
            label="Attempts"
            hint="An answer that breaks the schema or a rule is sent back for repair, up to this many tries in all."
            inputMode="numeric"
            placeholder="3"
            value={output.maxAttempts}
            onValue={(maxAttempts) => set({ maxAttempts })}
            disabled={readOnly}
            {...errorAt(marks, "/output/maxAttempts")}
          />
        </>
      )}
    </Card>
  );
}

function RuleFields({ output, set, marks, readOnly, fields }: Props): VNode {
  return (
    <fieldset>
      <legend>
        <span class="label">Rules</span>{" "}
        <span class="muted small">Conditions on the answer that a schema cannot state, in CEL</span>
      </legend>
      <Rows
        noun="rule"
        rows={output.rules}
        onRows={(rules) => set({ rules })}
        blank={{ rule: "", message: "", path: "" }}
        readOnly={readOnly}
      >
        {(row, change, index) => {
          const bind = (field: keyof typeof row) => ({
            value: row[field],
            onValue: (value: string): void => change({ [field]: value }),
            ...errorAt(marks, `/output/rules/${index}/${field}`),
          });
          const rule = bind("rule");
          return (
            <>
              <CodeEditor
                label={`Rule ${index + 1}`}
                hint="Such as: end_date >= start_date"
                language="text"
                rows={1}
                readOnly={readOnly}
                flagged={rule.error ? [1] : []}
                {...rule}
              />
              <div class="form-columns">
                <TextField label="Tell the model, if it is false" disabled={readOnly} {...bind("message")} />
                <TextField
                  label="Field at fault"
                  placeholder="The first in the rule"
                  suggestions={fields}
                  disabled={readOnly}
                  {...bind("path")}
                />
              </div>
            </>
          );
        }}
      </Rows>
    </fieldset>
  );
}

function CitedFields({ output, set, marks, readOnly, fields }: Props): VNode {
  return (
    <fieldset class="stack">
      <legend>
        <span class="label">Cited fields</span>{" "}
        <span class="muted small">Each needs a quote from the call's documents, and must allow null</span>
      </legend>
      <Rows
        noun="cited field"
        rows={output.cite}
        onRows={(cite) => set({ cite })}
        blank={{
          path: fields.find((field) => !output.cite.some(({ path }) => path === field)) ?? "",
          match: undefined,
          minLength: "",
        }}
        readOnly={readOnly}
      >
        {(row, change, index) => (
          <div class="form-columns">
            <TextField
              label={`Cited field ${index + 1}`}
              suggestions={fields}
              value={row.path}
              onValue={(path) => change({ path })}
              disabled={readOnly}
              {...errorAt(marks, `/output/cite/${index}`)}
            />
            <SelectField
              label="The quote must state"
              options={[["", "What suits its type"], ...MATCHES]}
              value={row.match ?? ""}
              onValue={(value) => change({ match: MATCHES.find(([match]) => match === value)?.[0] })}
              disabled={readOnly}
            />
            <TextField
              label="Shortest quote"
              inputMode="numeric"
              placeholder="Default"
              value={row.minLength}
              onValue={(minLength) => change({ minLength })}
              disabled={readOnly}
            />
          </div>
        )}
      </Rows>
      {output.cite.length > 0 && (
        <Checkbox
          checked={output.groundingDrop}
          onChecked={(groundingDrop) => set({ groundingDrop })}
          disabled={readOnly}
        >
          Set a field to null when no quote supports it
        </Checkbox>
      )}
    </fieldset>
  );
}
