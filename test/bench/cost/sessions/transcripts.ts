import { readCorpus } from "../../../support/corpus.ts";

/** A row of `agent_sessions.jsonl.gz`, which holds lengths and times but no text. */
export interface Session {
  toolTokens: number;
  systemTokens: number;
  calls: RecordedCall[];
}

interface RecordedCall {
  /** Seconds from the session's start. */
  at: number;
  tokens: number;
  /** The first `sharedTokens` equal those of this earlier call. */
  parent: number | null;
  sharedTokens: number;
  answerTokens: number;
  stopReason: string;
}

export interface Block {
  /** Equal only where the whole prefix is. */
  hash: string;
  place: "tools" | "system" | "user" | "assistant";
  type: "tool" | "text" | "tool_use" | "tool_result";
  tokens: number;
  end: number;
}

export interface TimedCall {
  atMs: number;
  blocks: Block[];
}

const TOOLS = 16;
/** A long message comes in blocks of about this size, so that some pass the provider's look-back of 20. */
const BLOCK_TOKENS = 1000;
export const MESSAGE_BLOCKS = 40;
/** The least that is left for a message. Recorded lengths are multiples of 64. */
const SHORTEST = 16;
const HOUR_MS = 3_600_000;

export const SCHEDULES = {
  /** Each session starts two hours after the one before has ended. */
  sequential: (_index: number, endOfLast: number) => endOfLast + 2 * HOUR_MS,
  /** A session starts every minute. */
  interleaved: (index: number) => index * 60_000,
  together: () => 0,
};
export type Schedule = keyof typeof SCHEDULES;

/** The planner was tuned on the first, third, fifth session and so on. These are the others. */
export function heldOutSessions(): Session[] {
  return readCorpus("agent_sessions.jsonl.gz").filter((_, index) => index % 2 === 1);
}

/** Every call of every session as blocks, in order of time. No message has more than `messageBlocks`. */
export function callsOf(
  sessions: Session[],
  schedule: Schedule,
  messageBlocks = MESSAGE_BLOCKS,
): TimedCall[] {
  const calls: TimedCall[] = [];
  for (const [index, session] of sessions.entries()) {
    const start = SCHEDULES[schedule](index, calls.at(-1)?.atMs ?? 0);
    const requests = requestsOf(session, index.toString(36), messageBlocks);
    calls.push(...session.calls.map(({ at }, call) => ({ atMs: start + at * 1000, blocks: requests[call] })));
  }
  return calls.sort((a, b) => a.atMs - b.atMs);
}

function requestsOf(
  { toolTokens, systemTokens, calls }: Session,
  name: string,
  messageBlocks: number,
): Block[][] {
  const requests: Block[][] = [];
  let made = 0;
  const newHash = (): string => `${name}-${made++}`;

  for (const { tokens, parent, sharedTokens } of calls) {
    // A block that the calls share only in part is another block, and so is each one after it.
    const blocks = (requests[parent] ?? [])
      .filter(({ end }) => end <= Math.max(sharedTokens, tokens - 2 * SHORTEST))
      .map((block) => (block.end <= sharedTokens ? block : { ...block, hash: newHash() }));
    while (blocks.at(-1)?.place === "assistant") blocks.pop();
    const left = (): number => tokens - (blocks.at(-1)?.end ?? 0);
    const add = (place: Block["place"], type: Block["type"], size: number): void => {
      blocks.push({ hash: newHash(), place, type, tokens: size, end: tokens - left() + size });
    };

    const scale = Math.min(1, (tokens - 4 * SHORTEST) / (toolTokens + systemTokens));
    const addToHead = (place: Block["place"], type: Block["type"], size: number): void =>
      add(place, type, Math.max(1, Math.min(Math.floor(size * scale), left() - SHORTEST)));
    while (blocks.length < TOOLS) addToHead("tools", "tool", toolTokens / TOOLS);
    if (blocks.length === TOOLS) addToHead("system", "text", systemTokens);

    if (blocks.at(-1).place === "user" && left() >= 2 * SHORTEST) {
      const { answerTokens, stopReason } = calls[parent];
      const size = Math.min(Math.max(SHORTEST, answerTokens), left() - SHORTEST);
      add("assistant", stopReason === "end_turn" ? "text" : "tool_use", size);
    }
    for (let count = Math.min(messageBlocks, Math.ceil(left() / BLOCK_TOKENS)); count > 0; count--)
      add("user", blocks.at(-1).type === "tool_use" ? "tool_result" : "text", Math.ceil(left() / count));
    requests.push(blocks);
  }
  return requests;
}
