import type { RunFilters } from "../../contract/runs.ts";
import type { Search } from "../hooks/use-search.ts";

/** The filters that have no picker in the toolbar. Each shows as a chip while it is set. */
export const LABELS = {
  userId: "User",
  sessionId: "Session",
  model: "Model",
  score: "Score",
  minScore: "Min score",
  maxScore: "Max score",
  minGrounding: "Min grounding",
  maxGrounding: "Max grounding",
  metadataKey: "Metadata field",
  metadataValue: "Metadata value",
  from: "From",
  to: "To",
  promptVersion: "Version",
  label: "Label",
  agentId: "Agent",
  fallback: "Fallback",
} satisfies Partial<Record<keyof RunFilters, string>>;

/** The filters that mean nothing without another, and so go when it goes. */
export const DEPENDENTS: Partial<Record<string, string[]>> = {
  score: ["minScore", "maxScore"],
  metadataKey: ["metadataValue"],
  metadataValue: ["metadataKey"],
};

export const FILTERS = ["promptId", "keyId", "status", "cacheCause", ...Object.keys(LABELS)];

/** They come from the address, and the API checks them. A metadata field with no value finds the runs that lack it. */
export function filtersOf(search: Search): RunFilters {
  const given = Object.fromEntries(FILTERS.map((name) => [name, search[name] || undefined]));
  return given.metadataKey ? { ...given, metadataValue: search.metadataValue ?? "" } : given;
}
