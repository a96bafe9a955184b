import type { VNode } from "preact";
import { PreambleError } from "../../client/index.ts";
import { useAccess } from "../app/access.ts";
import { useForm } from "../hooks/use-form.ts";
import { type Search, useSearch } from "../hooks/use-search.ts";
import { Dialog } from "../ui/dialog.tsx";
import { SelectField, TextField } from "../ui/field.tsx";
import { filtersOf, LABELS } from "./filters.ts";

export function FilterDialog({ onClose }: { onClose: () => void }): VNode {
  const { client } = useAccess();
  const [search, setSearch] = useSearch();
  // Back may change the address under the dialog.
  const [typed, change] = useForm<Search>({});
  const form = { ...search, ...typed };
  const field = (name: keyof typeof LABELS, placeholder?: string): VNode => (
    <TextField
      label={LABELS[name]}
      placeholder={placeholder}
      value={form[name] ?? ""}
      onValue={(value) => change({ [name]: value })}
    />
  );

  async function apply(): Promise<void> {
    // Tried first, so that a mistake is shown here, beside what was typed. The list shows any other failure.
    await client.runs.list({ ...filtersOf(form), limit: 1 }).catch((error: unknown) => {
      if (error instanceof PreambleError && error.code === "validation_failed") throw error;
    });
    setSearch(form);
  }

  return (
    <Dialog title="Filter runs" confirm="Apply" readOnly onConfirm={apply} onClose={onClose}>
      <div class="pair">
        {field("userId")}
        {field("sessionId")}
        {field("model")}
        <SelectField
          label={LABELS.fallback}
          options={[
            ["", "Either"],
            ["true", "A fallback answered"],
            ["false", "No fallback"],
          ]}
          value={form.fallback ?? ""}
          onValue={(fallback) => change({ fallback })}
        />
        {field("score", "Its name")}
        {field("label")}
        {field("minScore", "0")}
        {field("maxScore", "1")}
        {field("minGrounding", "0")}
        {field("maxGrounding", "1")}
        {field("metadataKey")}
        {field("metadataValue", "None")}
        {field("from", "YYYY-MM-DD")}
        {field("to", "YYYY-MM-DD")}
      </div>
      <p class="muted small">Days are in UTC. A metadata field with no value finds the runs that lack it.</p>
    </Dialog>
  );
}
