import { z } from "zod";

export const AlarmKind = z.enum(["attempts_high", "hit_rate_fell", "grounding_fell", "errors_high"]);
export type AlarmKind = z.infer<typeof AlarmKind>;

/** `retired`: the release that raised the alarm no longer gets calls. */
export const Resolution = z.enum(["recovered", "retired"]);
export type Resolution = z.infer<typeof Resolution>;

export const ALARM_WINDOW_DAYS = 14;
const MIN_RUNS = 20;
const MAX_ATTEMPTS = 1.5;
/** Below the limit, so that a figure which hovers there raises one alarm and not many. */
const RECOVERED_ATTEMPTS = 1.4;
/** An outage would be lost in a day's totals, so the share of failures is taken over this many of the latest runs. */
export const ERROR_WINDOW_RUNS = 40;
const MAX_ERRORS = 0.25;
const RECOVERED_ERRORS = 0.1;
const MIN_FALL = { hit_rate_fell: 0.2, grounding_fell: 0.1 };
const STANDARD_ERRORS = 3;
const RETIRED_AFTER_MS = 3 * 3_600_000;

/** A prompt's version under an agent's version. A change to either can break the cache or the answers. */
export interface Release {
  agentVersion: number;
  promptVersion: number;
  promptRef: string | null;
}

/** One release's totals for one day. */
export interface ReleaseDay extends Release {
  day: string;
  firstAt: number;
  lastAt: number;
  attemptedRuns: number;
  attempts: number;
  inputTokens: number;
  cacheReadTokens: number;
  groundedRuns: number;
  groundingSum: number;
}

/** One release's part of a prompt's latest runs. */
export interface LatestRuns extends Omit<Release, "promptRef"> {
  runs: number;
  failed: number;
}

export interface OpenAlarm extends Release {
  id: string;
  kind: AlarmKind;
  baseline: number;
}

interface Reading {
  value: number;
  samples: number;
}

export interface RaisedAlarm extends Release, Reading {
  kind: AlarmKind;
  baseline: number;
  message: string;
}

export interface Verdict {
  raise: RaisedAlarm[];
  resolve: { id: string; resolution: Resolution }[];
}

interface History extends Release {
  firstAt: number;
  lastAt: number;
  /** Newest first. */
  days: ReleaseDay[];
  /** The share of its latest runs that failed, if there are enough of them. */
  errors?: Reading;
}

type DailyKind = Exclude<AlarmKind, "errors_high">;

const MEASURES = {
  attempts_high: { runs: "attemptedRuns", part: "attempts", whole: "attemptedRuns" },
  hit_rate_fell: { runs: "attemptedRuns", part: "cacheReadTokens", whole: "inputTokens" },
  grounding_fell: { runs: "groundedRuns", part: "groundingSum", whole: "groundedRuns" },
} as const;

function isSameRelease(a: Omit<Release, "promptRef">, b: Release): boolean {
  return a.agentVersion === b.agentVersion && a.promptVersion === b.promptVersion;
}

/** In the order in which the releases first had calls. */
function historiesOf(days: ReleaseDay[]): History[] {
  const histories = new Map<string, History>();
  for (const day of days.toSorted((a, b) => a.firstAt - b.firstAt)) {
    const { agentVersion, promptVersion, promptRef, lastAt } = day;
    const key = `${agentVersion} ${promptVersion}`;
    const { firstAt, days: earlier } = histories.get(key) ?? { firstAt: day.firstAt, days: [] };
    histories.set(key, { agentVersion, promptVersion, promptRef, firstAt, lastAt, days: [day, ...earlier] });
  }
  return [...histories.values()];
}

function read(kind: DailyKind, days: ReleaseDay[]): Reading | undefined {
  const { runs, part, whole } = MEASURES[kind];
  const sum = (field: typeof part | typeof whole): number => days.reduce((n, day) => n + day[field], 0);
  const samples = sum(runs);
  return samples >= MIN_RUNS && sum(whole) > 0 ? { value: sum(part) / sum(whole), samples } : undefined;
}

/** Over as few of the newest days as give enough runs, with the days before those. */
function readRecent(
  kind: AlarmKind,
  { days, errors }: History,
): (Reading & { before: ReleaseDay[] }) | undefined {
  if (kind === "errors_high") return errors && { ...errors, before: [] };
  for (let count = 1; count <= days.length; count++) {
    const reading = read(kind, days.slice(0, count));
    if (reading) return { ...reading, before: days.slice(count) };
  }
  return undefined;
}

/** By enough to matter, and by more than chance would explain in samples of this size. */
function hasFallen(from: Reading, to: Reading, minimum: number): boolean {
  const pooled = (from.value * from.samples + to.value * to.samples) / (from.samples + to.samples);
  const standardError = Math.sqrt(pooled * (1 - pooled) * (1 / from.samples + 1 / to.samples));
  return from.value - to.value >= Math.max(minimum, STANDARD_ERRORS * standardError);
}

/** The last release's figure or, if it had an alarm itself, the figure that it fell from. */
function readPrevious(kind: AlarmKind, earlier: History[], open: OpenAlarm[]): Reading | undefined {
  if (kind === "errors_high") return undefined;
  for (const history of earlier.toReversed()) {
    const reading = read(kind, history.days);
    const alarm = open.find((alarm) => alarm.kind === kind && isSameRelease(alarm, history));
    if (reading) return { ...reading, value: alarm?.baseline ?? reading.value };
  }
  return undefined;
}

function describe(kind: AlarmKind, release: Release, { value, samples }: Reading, baseline: number): string {
  const agent = `version ${release.agentVersion} of the agent`;
  const subject = release.promptRef ? `${release.promptRef} on ${agent}` : agent;
  const fall = `from ${Math.round(baseline * 100)}% to ${Math.round(value * 100)}% over ${samples} runs`;
  return {
    attempts_high: `Calls to ${subject} take ${value.toFixed(2)} attempts on average over ${samples} runs, above ${baseline}. Look for the rule or field that first answers break.`,
    errors_high: `${Math.round(value * 100)}% of the last ${samples} calls to ${subject} failed. Its failed runs give the error. For an outage, set fallbackModels.`,
    hit_rate_fell: `The cache hit rate fell ${fall} after the release of ${subject}. Its runs name the block that changed.`,
    grounding_fell: `Grounding for ${subject} fell ${fall}. Check whether the prompt or the documents changed.`,
  }[kind];
}

function check(kind: AlarmKind, history: History, previous: Reading | undefined): RaisedAlarm | undefined {
  const recent = readRecent(kind, history);
  if (!recent) return undefined;
  let baseline: number | undefined;
  if (kind === "errors_high") {
    if (recent.value > MAX_ERRORS) baseline = MAX_ERRORS;
  } else if (kind === "attempts_high") {
    if (recent.value > MAX_ATTEMPTS) baseline = MAX_ATTEMPTS;
  } else {
    // The hit rate moves with traffic, so only a release is blamed. Grounding can also drift by itself.
    const ownPast = kind === "grounding_fell" ? read(kind, recent.before) : undefined;
    baseline = [previous, ownPast].find((from) => from && hasFallen(from, recent, MIN_FALL[kind]))?.value;
  }
  if (baseline === undefined) return undefined;
  const { agentVersion, promptVersion, promptRef } = history;
  const { value, samples } = recent;
  const message = describe(kind, history, recent, baseline);
  return { kind, agentVersion, promptVersion, promptRef, value, samples, baseline, message };
}

function hasRecovered({ kind, baseline }: OpenAlarm, history: History): boolean {
  const recent = readRecent(kind, history);
  if (!recent) return false;
  if (kind === "errors_high") return recent.value <= RECOVERED_ERRORS;
  if (kind === "attempts_high") return recent.value <= RECOVERED_ATTEMPTS;
  return baseline - recent.value < MIN_FALL[kind] / 2;
}

/** The alarms to raise and to resolve for one prompt on one agent. `days` are its daily totals since `firstDay`. */
export function alarmChanges(
  days: ReleaseDay[],
  open: OpenAlarm[],
  firstDay: string,
  latest: LatestRuns[] = [],
): Verdict {
  const histories = historiesOf(days);
  for (const history of histories) {
    const { runs = 0, failed = 0 } = latest.find((each) => isSameRelease(each, history)) ?? {};
    if (runs >= MIN_RUNS) history.errors = { value: failed / runs, samples: runs };
  }
  const lastCallAt = histories.reduce((last, history) => Math.max(last, history.lastAt), 0);
  const live = histories.filter((history) => lastCallAt - history.lastAt < RETIRED_AFTER_MS);
  const verdict: Verdict = { raise: [], resolve: [] };

  for (const alarm of open) {
    const history = live.find((history) => isSameRelease(history, alarm));
    if (!history) verdict.resolve.push({ id: alarm.id, resolution: "retired" });
    else if (hasRecovered(alarm, history)) verdict.resolve.push({ id: alarm.id, resolution: "recovered" });
  }
  for (const history of live) {
    // One that had calls on the first day may be the older of the two, as in a long canary.
    const isNew = history.days.at(-1)?.day !== firstDay;
    const earlier = isNew ? histories.slice(0, histories.indexOf(history)) : [];
    for (const kind of AlarmKind.options) {
      if (open.some((alarm) => alarm.kind === kind && isSameRelease(alarm, history))) continue;
      const raised = check(kind, history, readPrevious(kind, earlier, open));
      if (raised) verdict.raise.push(raised);
    }
  }
  return verdict;
}
