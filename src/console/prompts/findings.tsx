import type { VNode } from "preact";
import { PreambleError } from "../../client/index.ts";
import { useAccess } from "../app/access.ts";
import { goTo, type Mark, marksOf, type Texts, usePlaced } from "../editor/marks.ts";
import { type Query, useQuery } from "../hooks/use-query.ts";
import { Card } from "../ui/card.tsx";
import { describeMistake, hasNoOutcome, keysOf } from "../ui/describe-error.ts";
import { ErrorNotice, Notice } from "../ui/notice.tsx";
import { type Draft, definitionOf } from "./draft.ts";

const PAUSE_MS = 300;

export interface Check {
  marks: Mark[];
  variables: string[];
  outputFields: string[];
  state: "blank" | "checking" | "checked" | "failed";
  /** Its error is why the check could not be made, and is no mistake in the draft. */
  query: Query<unknown>;
}

/** What saving the draft would report, a moment after the typing stops, and what the last save did report. */
export function useFindings(draft: Draft, saveError: unknown): Check {
  const { client } = useAccess();
  const blank = !draft.system.trim() && !draft.template.trim() && draft.messages.length === 0;
  const query = useQuery(
    async (signal) => {
      if (blank) return undefined;
      const identity = { name: draft.name.trim() || undefined, agentId: draft.agentId || null };
      return client.prompts.check({ ...identity, ...definitionOf(draft) }, { signal });
    },
    [draft],
    PAUSE_MS,
  );
  const { data, error } = query;
  const hasFailed = hasNoOutcome(error) || (error instanceof PreambleError && error.code === "unauthorized");

  const checked = error
    ? marksOf(hasFailed ? undefined : error)
    : (data?.warnings ?? []).map(({ path = "", ...mark }) => ({ ...mark, path }));
  const refused = marksOf(saveError).filter(
    ({ path }) => path && !checked.some((mark) => mark.path === path),
  );
  const marks = usePlaced(
    [...refused, ...checked].map((mark) => ({ ...mark, path: inForm(mark.path, draft) })),
    textsOf(draft),
  );
  const answered = hasFailed ? "failed" : "checked";
  const state = data || error ? answered : "checking";
  return {
    query,
    marks,
    variables: data?.variables ?? [],
    outputFields: data?.outputFields ?? [],
    state: blank ? "blank" : state,
  };
}

/** Cited fields that have options are sent by name, and the form holds them by position. */
function inForm(path: string, { output }: Draft): string {
  const key = path.startsWith("/output/cite/") ? keysOf(path)[2] : undefined;
  const index = output.cite.findIndex((cited) => cited.path.trim() === key);
  return index < 0 ? path : `/output/cite/${index}`;
}

function textsOf({ system, template, messages, output, examples, tools, includes }: Draft): Texts {
  return {
    "/system": ["template", system],
    "/template": ["template", template],
    ...Object.fromEntries(messages.map(({ text }, index) => [`/messages/${index}`, ["template", text]])),
    "/output/schema": ["json", output.schema],
    "/examples": ["json", examples],
    "/tools": ["json", tools],
    "/includes": ["list", includes],
  };
}

/** `live` is true if a save of the draft reaches callers at once. */
export function Findings({ check: { marks, state, query }, live }: { check: Check; live: boolean }): VNode {
  return (
    <Card title="Check" note={query.loading && (state === "checked" || state === "failed") && "Checking…"}>
      {state === "blank" && <p class="muted">Findings appear here as you type.</p>}
      {state === "checking" && <p class="muted">Checking…</p>}
      {state === "failed" && <ErrorNotice error={query.error} retry={query.reload} />}
      {state === "checked" && marks.length === 0 && (
        <Notice tone={live ? "plain" : "good"}>Nothing here defeats the cache.</Notice>
      )}
      {state === "checked" &&
        marks.map((mark) => (
          <Notice key={mark.path + mark.message} tone={mark.severity === "error" ? "bad" : "warn"}>
            {describeMistake(mark)}{" "}
            {mark.path && (mark.line || mark.severity === "error") && (
              <button type="button" class="link" onClick={() => goTo(mark)}>
                {mark.line ? `Go to line ${mark.line}` : "Go to it"}
              </button>
            )}
          </Notice>
        ))}
      {live && (
        <Notice tone="warn">
          Callers get this change as soon as it is saved. Saving checks it against their recent calls first.
        </Notice>
      )}
    </Card>
  );
}
