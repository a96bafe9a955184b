import type { VNode } from "preact";
import { PreambleError } from "../../client/index.ts";
import { messageOf } from "../../core/errors.ts";
import { useAccess } from "../app/access.ts";
import { goToLine } from "../editor/code-editor.tsx";
import { useQuery } from "../hooks/use-query.ts";
import { Card } from "../ui/card.tsx";
import { Notice } from "../ui/notice.tsx";
import { type Draft, definitionOf } from "./draft.ts";

const PAUSE_MS = 300;

interface Finding {
  severity: "error" | "warning";
  message: string;
  field?: "system" | "template";
  /** In the text as it is typed. */
  line?: number;
}

export interface Check {
  findings: Finding[];
  variables: string[];
  state: "blank" | "checking" | "checked";
}

/** What saving the draft would report, a moment after the typing stops. */
export function useFindings(draft: Draft): Check {
  const { client } = useAccess();
  const blank = !draft.system.trim() && !draft.template.trim() && !draft.messages;
  const { data, error } = useQuery(
    async (signal) => {
      if (blank) return undefined;
      const identity = { name: draft.name.trim() || undefined, agentId: draft.agentId || null };
      return client.prompts.check({ ...identity, ...definitionOf(draft) }, { signal });
    },
    [draft],
    PAUSE_MS,
  );

  function placed(path: string | undefined, line: unknown): Pick<Finding, "field" | "line"> {
    const field = path?.slice(1);
    if ((field !== "system" && field !== "template") || typeof line !== "number") return {};
    // The API counts lines in the trimmed text.
    const blankLines = (/^\s*/.exec(draft[field])?.[0] ?? "").split("\n").length - 1;
    return { field, line: line + blankLines };
  }

  const known = error instanceof PreambleError ? error : undefined;
  const findings: Finding[] = error
    ? [{ severity: "error", message: messageOf(error), ...placed(known?.param, known?.details?.line) }]
    : (data?.warnings ?? []).map(({ severity, message, path, line }) => ({
        severity,
        message,
        ...placed(path, line),
      }));
  const state = data || error ? "checked" : "checking";
  return { findings, variables: data?.variables ?? [], state: blank ? "blank" : state };
}

export function Findings({ check: { findings, state } }: { check: Check }): VNode {
  return (
    <Card title="Cache check">
      {state === "blank" && <p class="muted">Findings appear here as you type.</p>}
      {state === "checking" && <p class="muted">Checking…</p>}
      {state === "checked" && findings.length === 0 && (
        <Notice tone="good">Nothing here defeats the cache.</Notice>
      )}
      {state === "checked" &&
        findings.map(({ severity, message, field, line }) => (
          <Notice key={message} tone={severity === "error" ? "bad" : "warn"}>
            {message}{" "}
            {field && line && (
              <button type="button" class="link" onClick={() => goToLine(field, line)}>
                Go to line {line}
              </button>
            )}
          </Notice>
        ))}
    </Card>
  );
}
