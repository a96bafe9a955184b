import type { JsonObject } from "../core/lib/json.ts";
import { describeMove, type Position } from "../core/prompts/position.ts";
import { formatReference } from "../core/prompts/reference.ts";

/** The details that a summary draws on. Each action writes its own few. */
export type Details = {
  name?: string;
  version?: number;
  fingerprint?: string;
  label?: string;
  from?: Position | null;
  to?: Position | null;
  forced?: boolean;
  reason?: string;
  live?: boolean;
  /** The names of what an update changed. */
  fields?: string[];
  /** The old values of what an update changed, where the log may hold them. The new ones are among the details. */
  was?: JsonObject;
  /** The kind of record that an import added, and how many. */
  kind?: string;
  records?: number;
};

const SETTING_NAMES: Partial<Record<string, string>> = {
  monthlyLimitUsd: "monthly limit",
  requestsPerMinute: "requests a minute",
  keepText: "keeping text",
  webhookUrl: "webhook",
};

/** An entry of the audit log in one line. */
export function summarize(action: string, subjectName: string, details: Details): string {
  // Its subject is the account, whose name would read as the user's.
  if (action === "user.erase") return "(their id is not kept)";
  if (details.kind)
    return `${subjectName}: ${details.records} ${wordsOf(details.kind)}${details.records === 1 ? "" : "s"}`;
  const {
    name = subjectName,
    version,
    fingerprint,
    label,
    from = null,
    to = null,
    forced,
    reason = forced && "forced",
    live,
    fields,
    was,
    ...others
  } = details;
  const subject = formatReference({ name, version, fingerprint, label });
  const why = reason ? ` (${reason})` : "";
  if (label !== undefined) return `${subject}: ${describeMove(from, to)}${why}`;
  const facts = fields || was ? changesOf(details) : factsOf(others);
  return `${subject}${live ? " (live at once)" : why}${facts.length > 0 ? `: ${facts.join(", ")}` : ""}`;
}

function changesOf({ fields = [], was = {}, ...rest }: Details): string[] {
  const now: JsonObject = rest;
  const moved = Object.entries(was).map(([field, old]) =>
    field === "name"
      ? `renamed from ${old}`
      : `${wordsOf(field)} ${shown(field, old)} -> ${shown(field, now[field])}`,
  );
  const unvalued = fields.filter((field) => !Object.hasOwn(was, field));
  return unvalued.length > 0 ? [...moved, `changed ${unvalued.join(", ")}`] : moved;
}

function factsOf(details: JsonObject): string[] {
  return Object.entries(details).map(([field, value]) => `${wordsOf(field)} ${shown(field, value)}`);
}

/** `sampleRate` as "sample rate". */
function wordsOf(field: string): string {
  return SETTING_NAMES[field] ?? field.replace(/[A-Z]/g, (capital) => ` ${capital.toLowerCase()}`);
}

function shown(field: string, value: unknown): string {
  if (typeof value === "boolean") return value ? "on" : "off";
  if (String(value ?? "") === "") return "none";
  return field.endsWith("Usd") ? `$${value}` : String(value);
}
