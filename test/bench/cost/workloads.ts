import { type Random, seededRandom } from "./random.ts";
import type { TraceCall } from "./trace.ts";

export interface Workload {
  name: string;
  /** The context window to run it in, when that is the point of the workload. */
  window?: number;
  calls: (random: Random) => TraceCall[];
}

const MINUTE = 60;
const HOUR = 3600;

function arrivals(random: Random, count: number, meanGap: number, start = 0): number[] {
  let at = start;
  return Array.from({ length: count }, () => {
    at += random.wait(meanGap);
    return at;
  });
}

function call(random: Random, at: number, prompt: string, systemTokens: number): TraceCall {
  return {
    at,
    prompt,
    systemTokens,
    questionTokens: random.between(60, 200),
    answerTokens: random.between(200, 500),
  };
}

function steady(random: Random, prompt: string, count: number, meanGap: number, start = 0): TraceCall[] {
  return arrivals(random, count, meanGap, start).map((at) => call(random, at, prompt, 4000));
}

function bursts(random: Random, prompt: string, count: number): TraceCall[] {
  return arrivals(random, count, 90 * MINUTE).flatMap((start) =>
    steady(random, prompt, random.between(3, 20), 8, start),
  );
}

function dayAndNight(random: Random, prompt: string, days: number): TraceCall[] {
  const calls: TraceCall[] = [];
  for (let at = 0; at < days * 24 * HOUR; at += random.wait(3 * MINUTE)) {
    const isDay = at % (24 * HOUR) < 10 * HOUR;
    if (isDay || random.next() < 0.05) calls.push(call(random, at, prompt, 4000));
  }
  return calls;
}

interface Reading {
  documents: number;
  tokens: number;
  meanGap: number;
  questions: [low: number, high: number];
  start?: number;
}

function reading(
  random: Random,
  prompt: string,
  { documents, tokens, meanGap, questions, start }: Reading,
): TraceCall[] {
  return arrivals(random, documents, meanGap, start).flatMap((opened) =>
    arrivals(random, random.between(...questions), 45, opened).map((at) => ({
      ...call(random, at, prompt, 2000),
      documents: [{ id: `${prompt}-${opened.toFixed(3)}`, tokens }],
    })),
  );
}

interface Chatting {
  sessions: number;
  meanGap: number;
  turns: [low: number, high: number];
  turnGap: number;
}

function chatting(
  random: Random,
  prompt: string,
  { sessions, meanGap, turns, turnGap }: Chatting,
): TraceCall[] {
  return arrivals(random, sessions, meanGap).flatMap((opened, session) =>
    arrivals(random, random.between(...turns), turnGap, opened).map((at) => ({
      ...call(random, at, prompt, 2000),
      session: `${prompt}-${session}`,
    })),
  );
}

const UNIQUE: Reading = { documents: 300, tokens: 6000, meanGap: 30, questions: [1, 1] };
const QUESTIONED: Reading = { documents: 40, tokens: 20_000, meanGap: 10 * MINUTE, questions: [3, 12] };
const LIVE: Chatting = { sessions: 30, meanGap: 5 * MINUTE, turns: [6, 24], turnGap: 40 };
const SLOW: Chatting = { sessions: 30, meanGap: 40 * MINUTE, turns: [6, 24], turnGap: 12 * MINUTE };

function changeMidway(random: Random): TraceCall[] {
  const before = reading(random, "review", { ...UNIQUE, documents: 150 });
  const start = Math.max(...before.map(({ at }) => at));
  return [
    ...before,
    ...reading(random, "review", { ...QUESTIONED, documents: 25, meanGap: 30 * MINUTE, start }),
  ];
}

function mixed(random: Random): TraceCall[] {
  return [
    ...steady(random, "classify", 200, 2 * MINUTE),
    ...steady(random, "report", 30, 15 * MINUTE),
    ...steady(random, "audit", 4, 6 * HOUR),
    ...reading(random, "extract", { ...UNIQUE, documents: 40, meanGap: 10 * MINUTE }),
    ...reading(random, "review", { ...QUESTIONED, documents: 12, meanGap: 30 * MINUTE }),
    ...chatting(random, "support", { ...LIVE, sessions: 8, meanGap: 45 * MINUTE }),
    ...chatting(random, "email", { ...SLOW, sessions: 8 }),
  ];
}

/** Each call picks one of a few popular documents, or brings one that is never seen again. */
function popularAndUnique(random: Random): TraceCall[] {
  return steady(random, "lookup", 600, 30).map((call, index) => {
    const id = random.next() < 0.5 ? `popular-${random.between(1, 6)}` : `unique-${index}`;
    return { ...call, documents: [{ id, tokens: 8000 }] };
  });
}

function sharedThenUnique(random: Random): TraceCall[] {
  return steady(random, "answer", 200, 30).map((call, index) => ({
    ...call,
    documents: Array.from({ length: 10 }, (_, place) => ({
      id: place < 7 ? `policy-${place}` : `passage-${index}-${place}`,
      tokens: 1000,
    })),
  }));
}

function occasionalChats(random: Random): TraceCall[] {
  return chatting(random, "coach", { ...LIVE, meanGap: 25 * MINUTE, turns: [4, 12] }).map((call) => ({
    ...call,
    systemTokens: 8000,
  }));
}

/** Every gap is random, with the mean that the name gives. */
export const WORKLOADS: Workload[] = [
  {
    name: "Busy: 4,000-token prefix, a call every 5 s",
    calls: (random) => steady(random, "classify", 600, 5),
  },
  { name: "Sparse: the same every 15 min", calls: (random) => steady(random, "report", 300, 15 * MINUTE) },
  { name: "Rare: the same every 6 h", calls: (random) => steady(random, "audit", 120, 6 * HOUR) },
  { name: "Unique 6,000-token documents", calls: (random) => reading(random, "extract", UNIQUE) },
  {
    name: "3 to 12 questions on each 20,000-token document",
    calls: (random) => reading(random, "review", QUESTIONED),
  },
  { name: "Live chat, 40 s between turns", calls: (random) => chatting(random, "support", LIVE) },
  { name: "Slow chat, 12 min between turns", calls: (random) => chatting(random, "email", SLOW) },
  {
    name: "Long chat past its window",
    window: 16_000,
    calls: (random) => chatting(random, "tutor", { ...LIVE, sessions: 3, turns: [100, 140] }),
  },
  { name: "Bursts of 3 to 20 calls, 90 min apart", calls: (random) => bursts(random, "import", 40) },
  { name: "Day and night: every 3 min, then hourly", calls: (random) => dayAndNight(random, "triage", 3) },
  { name: "Unique documents, then many questions on each", calls: changeMidway },
  { name: "Seven prompts mixed", calls: mixed },
  { name: "Live chats 25 min apart, on an 8,000-token prefix", calls: occasionalChats },
  { name: "Six popular documents among unique ones", calls: popularAndUnique },
  { name: "Seven shared documents, then three unique", calls: sharedThenUnique },
];

export function traceOf(workload: Workload, seed: number): TraceCall[] {
  return workload.calls(seededRandom(seed)).sort((a, b) => a.at - b.at);
}
