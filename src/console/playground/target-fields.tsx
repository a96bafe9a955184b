import type { VNode } from "preact";
import type { Prompt } from "../../client/index.ts";
import { useAccess } from "../app/access.ts";
import { useQuery } from "../hooks/use-query.ts";
import { useSearch } from "../hooks/use-search.ts";
import { type Option, SelectField } from "../ui/field.tsx";
import { PromptPicker } from "../ui/pickers.tsx";

/** Chooses the prompt and its one or two versions, in the address. */
export function TargetFields({ prompt }: { prompt: Prompt | undefined }): VNode {
  const [search, setSearch] = useSearch();
  return (
    <>
      <PromptPicker
        none="None: send a message"
        value={search.prompt ?? ""}
        onValue={(prompt) => setSearch({ prompt, a: null, b: null })}
      />
      {prompt && <VersionFields key={prompt.id} prompt={prompt} />}
    </>
  );
}

function VersionFields({ prompt }: { prompt: Prompt }): VNode {
  const { client } = useAccess();
  const [{ a = String(prompt.version), b = "" }, setSearch] = useSearch();
  const newest = useQuery((signal) => client.prompts.versions.list(prompt.id, {}, { signal }), []);
  const numbers = new Set(
    [prompt, ...(newest.data?.data ?? []), ...prompt.labels].map(({ version }) => version),
  );
  const options = [...numbers].map((number): Option => {
    const labels = prompt.labels.filter(({ version }) => version === number).map(({ name }) => name);
    return [String(number), [`v${number}`, ...labels].join(" · ")];
  });
  return (
    <div class="pair">
      <SelectField label="Version" options={options} value={a} onValue={(a) => setSearch({ a })} />
      <SelectField
        label="Compare with"
        options={[["", "None"], ...options]}
        value={b}
        onValue={(b) => setSearch({ b })}
      />
    </div>
  );
}
