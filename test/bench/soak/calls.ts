const DELTAS = 20;
const DELTA_MS = 400;

/** What the provider does to a call, by weight. `once` means that a retry gets the answer. */
const PROVIDER = [
  [76, { name: "answers" }],
  [4, { name: "429 once", once: { error: { status: 429, retryAfter: 1 } } }],
  [4, { name: "529 once", once: { error: { status: 529 } } }],
  [2, { name: "429", always: { error: { status: 429, retryAfter: 1 } } }],
  [2, { name: "529", always: { error: { status: 529 } } }],
  [1, { name: "never begins", always: { fault: "stall", after: "request" } }],
  [3, { name: "stalls", always: { fault: "stall" } }],
  [3, { name: "ends early", always: { fault: "close" } }],
  [3, { name: "drops", always: { fault: "drop" } }],
  [2, { name: "sends an error", always: { fault: "error" } }],
];
const READER = [
  [80, "reads"],
  [10, "reads slowly"],
  [8, "leaves part way"],
  [2, "leaves at once"],
];

/** Every call of the run: what each side will do, and what the provider saw of it. */
export class Calls {
  all = [];
  /** Each is something that the soak exists to rule out. */
  faults = [];
  #roll;

  constructor(roll) {
    this.#roll = roll;
  }

  /** `earlier` holds the turns of the session that its caller saw succeed. */
  plan(kind, earlier = []) {
    const weighted = (choices) =>
      this.#roll.pick(choices.flatMap(([weight, choice]) => Array(weight).fill(choice)));
    const call = {
      number: this.all.length,
      kind,
      earlier: [...earlier],
      provider: weighted(PROVIDER),
      reader: weighted(READER),
      strikesAfter: this.#roll.between(1, DELTAS),
      reached: 0,
    };
    this.all.push(call);
    return call;
  }

  fault(kind, call, detail = "") {
    const about = call
      ? `call ${call.number} (${call.kind}; provider ${call.provider.name}; caller ${call.reader}) `
      : "";
    this.faults.push({ kind, detail: about + detail });
  }

  /** The call that a message's text belongs to. */
  named(text) {
    return this.all[/Call (\d+)\./.exec(text)?.[1]];
  }

  /** Checks a session's messages as `{role, text}`: whole turns, with each one that succeeded, in order. */
  checkHistory(messages, confirmed, call) {
    const turns = messages.filter(({ role }) => role === "user").map(({ text }) => this.named(text));
    const answers = messages.filter(({ role }) => role === "assistant").map(({ text }) => text);
    const isRight =
      turns.length === answers.length &&
      turns.every((turn, index) => !turn.provider.always && answers[index] === answerTo(turn)) &&
      turns
        .filter((turn) => confirmed.includes(turn.number))
        .map(({ number }) => number)
        .join() === confirmed.join();
    if (!isRight)
      this.fault("wrong history", call, `holds ${turns.map(({ number }) => number)}, not ${confirmed}`);
  }

  /** The simulator's responder. */
  respond = ({ messages }) => {
    const said = messages.map(({ role, content }) => ({
      role,
      text: content.map(({ text }) => text).join(""),
    }));
    const call = this.named(said.pop().text);
    this.checkHistory(said, call.earlier, call);
    const { once, always } = call.provider;
    const whole = {
      text: answerTo(call),
      deltas: DELTAS,
      delayMs: DELTA_MS,
      after: call.strikesAfter,
      thinkingTokens: 0,
    };
    return { ...whole, ...(call.reached++ === 0 ? (once ?? always) : always) };
  };
}

/** No two calls share a word of their answers. A slow reader's is long enough to back up. */
export function answerTo({ number, reader }) {
  return Array.from(
    { length: reader === "reads slowly" ? 1500 : 60 },
    (_, word) => `é${number}·${word}`,
  ).join(" ");
}
