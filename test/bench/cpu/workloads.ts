const WORDS = (
  "the of and to in a that is for any be shall or by with as this party not on under from will at such " +
  "supplier customer agreement notice payment invoice period services written days terms delivery goods " +
  "liability confidential termination reasonable obligations including applicable 30 2026 (a) 12.4"
).split(" ");

/** Seeded paragraphs. Their curly quotes make a string two bytes a character, the slower and the usual case. */
export function prose(length: number, seed: number): string {
  let state = seed;
  const below = (limit: number): number => {
    state = (state * 48_271) % 0x7fffffff;
    return state % limit;
  };
  let text = "";
  while (text.length < length) {
    const words = Array.from({ length: 8 + below(20) }, () => WORDS[below(WORDS.length)]).join(" ");
    text += `The ${below(8) === 0 ? "“Buyer”" : "Seller"} ${words}.${below(5) === 0 ? "\n\n" : " "}`;
  }
  return text.slice(0, length);
}

export const PROMPT = {
  name: "review",
  model: "claude-sonnet-5-6",
  system: prose(5_000, 1),
  template: "Review this request.\n{{request}}",
};
export const REQUEST = prose(5_000, 2);
export const DOCUMENT = prose(400_000, 3);

/** An agent's earlier steps: 74 tool calls, each with about 8 KB of output that is full of quotes and line ends. */
export const CONVERSATION = [
  { role: "user", content: "Review the contracts in this folder." },
  ...Array.from({ length: 74 }, (_, step) => {
    const lines = prose(7000, 10 + step).split(". ");
    const content = lines.map((line, number) => `${number}\t"${line}",`).join("\n");
    const id = `toolu_${step}`;
    return [
      {
        role: "assistant",
        content: [{ type: "tool_use", id, name: "read", input: { path: `${step}.txt` } }],
      },
      { role: "user", content: [{ type: "tool_result", tool_use_id: id, content }] },
    ];
  }).flat(),
  { role: "assistant", content: "I have read them all." },
];

export interface Workload {
  title: string;
  /** In each round, for each Worker. */
  requests: number;
  deltas: number;
  stream?: boolean;
  document?: boolean;
  /** Sent to Preamble's `/v1/messages`, which the hand-built stack does not have. */
  messages?: boolean;
  conversation?: boolean;
  /** How many deltas the provider writes at once. One by default. */
  burst?: number;
  /** Between the provider's deltas.  */
  gapMs?: number;
  /** Between requests, which then go one at a time. */
  pauseMs?: number;
}

export const WORKLOADS: Record<string, Workload> = {
  call: { title: "10 KB call", requests: 400, deltas: 20 },
  stream: { title: "200-delta stream", requests: 48, deltas: 200, stream: true },
  document: { title: "400 KB document", requests: 64, deltas: 20, document: true },
  burstStream: { title: "Stream, deltas ten at a time", requests: 48, deltas: 200, stream: true, burst: 10 },
  shortCall: { title: "Call, an answer of one delta", requests: 400, deltas: 1 },
  pacedStream: { title: "Stream, deltas 10 ms apart", requests: 8, deltas: 200, stream: true, gapMs: 10 },
  pacedCall: { title: "Call, 200 deltas 10 ms apart", requests: 16, deltas: 200, gapMs: 10 },
  messagesStream: {
    title: "/v1/messages, deltas 10 ms apart",
    requests: 8,
    deltas: 200,
    stream: true,
    gapMs: 10,
    messages: true,
  },
  messagesAgent: {
    title: "/v1/messages, a 600 KB conversation",
    requests: 48,
    deltas: 20,
    messages: true,
    conversation: true,
  },
  loneCall: { title: "Call, one at a time, 250 ms apart", requests: 3, deltas: 20, pauseMs: 250 },
};

/** Opens the caller's text and comes back in the answer, so no two requests or answers are alike. */
export function ticketFor(workload: string, serial: number): string {
  return `[${workload} ${serial}]`;
}

export const TICKET = /\[(\w+) \d+\]/;

export function deltasFor(ticket: string, { deltas }: Workload): string[] {
  return Array.from({ length: deltas }, (_, index) =>
    index === 0 ? ticket : ` ${WORDS[(index * 7) % WORDS.length]} ${WORDS[(index * 11) % WORDS.length]}`,
  );
}
