export const BREAK_KINDS = [
  "variable_unknown",
  "variable_missing",
  "field_removed",
  "output_changed",
  "question_changed",
  "system_added",
  "documents_needed",
  "route_unsupported",
  "settings_invalid",
  "label_removed",
  "prompt_renamed",
  "prompt_deleted",
  "agent_removed",
] as const;

/** A way in which a change fails some calls. */
export interface Fault<Call> {
  kind: (typeof BREAK_KINDS)[number];
  version: number | null;
  name: string | null;
  message: string;
  calls: Call[];
}

/** Each message once, with all the calls that it is true of. */
export function mergeFaults<Call>(faults: Fault<Call>[]): Fault<Call>[] {
  const merged = new Map<string, Fault<Call>>();
  for (const fault of faults) {
    const first = merged.get(fault.message);
    if (first) first.calls.push(...fault.calls);
    else merged.set(fault.message, { ...fault, calls: [...fault.calls] });
  }
  return [...merged.values()];
}

interface Counted {
  message: string;
  calls: number;
  moreCalls: boolean;
  keys: { name: string }[];
  lastCalledAt: string | null;
}

export function describeCallCount(calls: number, moreCalls: boolean): string {
  return `${moreCalls ? "at least " : ""}${calls.toLocaleString("en-US")} ${calls === 1 ? "call" : "calls"}`;
}

/** The message, then as in `That is 12 calls by "Web", the last at 2027-01-04 10:30 UTC.` */
export function describeBreak({ message, calls, moreCalls, keys, lastCalledAt }: Counted): string {
  if (!lastCalledAt) return message;
  const by = keys.length > 0 ? ` by ${keys.map(({ name }) => `"${name}"`).join(", ")}` : "";
  const last = lastCalledAt.slice(0, 16).replace("T", " ");
  return `${message} That is ${describeCallCount(calls, moreCalls)}${by}. Last call: ${last} UTC.`;
}
