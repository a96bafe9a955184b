import type { VNode } from "preact";
import type { Prompt } from "../../client/index.ts";
import { useDrafts } from "../editor/drafts.ts";
import { useSearch } from "../hooks/use-search.ts";
import { drafts } from "../prompts/draft.ts";
import { useVersions } from "../prompts/use-versions.ts";
import { type Option, SelectField } from "../ui/field.tsx";
import { ErrorNotice, Notice } from "../ui/notice.tsx";
import { PromptPicker } from "../ui/pickers.tsx";

/** Chooses the prompt and its one or two versions, in the address. */
export function SetupFields({ prompt }: { prompt: Prompt | undefined }): VNode {
  const [search, setSearch] = useSearch();
  const unsaved = useDrafts(drafts);
  return (
    <>
      <PromptPicker
        none="None: send a message"
        value={search.prompt ?? ""}
        onValue={(prompt) => setSearch({ prompt, a: null, b: null })}
      />
      {prompt && <VersionFields key={prompt.id} prompt={prompt} />}
      {prompt && unsaved.has(prompt.id) && (
        <Notice tone="warn">
          This runs the saved text. <a href={`/prompts/${prompt.id}`}>Your edit</a> is not saved yet.
        </Notice>
      )}
    </>
  );
}

const OLDER: Option = ["older", "Show older versions…"];

function VersionFields({ prompt }: { prompt: Prompt }): VNode {
  const [{ a = String(prompt.version), b = "" }, setSearch] = useSearch();
  const { data = [], more, error } = useVersions(prompt.id);
  const listed = [prompt, ...data, ...prompt.labels].map(({ version }) => version);
  const numbers = [...new Set([...listed, Number(a), Number(b)])].filter(Boolean).sort((x, y) => y - x);
  const options = numbers.map((number): Option => {
    const labels = prompt.labels.filter(({ version }) => version === number).map(({ name }) => name);
    return [String(number), [`v${number}`, ...labels].join(" · ")];
  });
  if (more) options.push(OLDER);
  const choose = (column: "a" | "b") => (value: string) =>
    value === OLDER[0] ? more?.run() : setSearch({ [column]: value });
  return (
    <>
      <div class="pair">
        <SelectField label="Version" options={options} value={a} onValue={choose("a")} />
        <SelectField
          label="Compare with"
          options={[["", "None"], ...options]}
          value={b}
          onValue={choose("b")}
        />
      </div>
      <ErrorNotice error={error ?? more?.error} />
    </>
  );
}
