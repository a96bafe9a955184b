import type { Call, Conversation } from "../../../src/core/call.ts";
import { historyTurn } from "../../../src/core/compose/history/turns.ts";
import { TRUST_INSTRUCTION, untrustedDocument } from "../../../src/core/compose/trust/wrap.ts";
import type { Model } from "../../../src/core/models/catalog.ts";
import { costNano } from "../../../src/core/models/cost.ts";
import { estimateTokens } from "../../../src/core/models/tokens/estimate.ts";
import { compilePrompt, type Prompt } from "../../../src/core/prompts/prompt.ts";
import type { Provider } from "../../../src/core/provider.ts";
import type { HistoryTurn } from "../../../src/core/request/block.ts";
import { run } from "../../../src/core/run.ts";
import { anthropicProvider } from "../../../src/provider/anthropic.ts";
import { Simulator } from "../../../src/simulator/index.ts";
import type { Assumptions } from "./assumptions.ts";
import { filler } from "./filler.ts";
import { Isolates } from "./isolates.ts";
import { sessionOf, type TraceCall } from "./trace.ts";

export const OUTPUT_RESERVE = 1000;
/** What the provider adds to open a message. */
const MESSAGE_TOKENS = 3;

/**
 * Sends a trace's calls through the real pipeline to the simulator. Texts are sized so that the tokens
 * billed, with the trust instruction and document wrappers among them, are the trace's own.
 */
export class Deployment {
  costNano = 0;
  #now = 0;
  readonly #model: Model;
  readonly #window: number;
  readonly #provider: Provider;
  readonly #isolates = new Isolates();
  readonly #labels = new Map<string, string>();
  readonly #prompts = new Map<string, Prompt>();
  readonly #sessions = new Map<string, HistoryTurn[]>();

  constructor(model: Model, window: number, { rules, tokenFactor = 1 }: Assumptions = {}) {
    this.#model = model;
    this.#window = window;
    const simulator = new Simulator({
      ...rules,
      now: () => this.#now,
      logLimit: 0,
      countTokens: (text, id) => estimateTokens(text, id) * tokenFactor,
    });
    simulator.respondWith(() => ({ text: "ok", deltas: 1, thinkingTokens: 0 }));
    this.#provider = anthropicProvider({ apiKey: "simulated", fetch: simulator.fetch, simulated: true });
  }

  /** Returns how many of its session's oldest turns the pipeline left out. */
  async send(traced: TraceCall, index: number, now: number): Promise<number> {
    this.#now = now;
    const model = this.#model;
    const session = sessionOf(traced);
    const documents = traced.documents ?? [];
    let turnsCut = 0;

    const conversation = (key: string): Conversation => {
      const history = this.#sessions.get(key) ?? [];
      return {
        history,
        commit: async (turn) => {
          turnsCut = turn.turnsCut;
          const text = filler("a", traced.answerTokens - MESSAGE_TOKENS, model);
          const sent = turn.sent.map((block) => ({ ...block, kind: "history" as const, name: "history" }));
          const answer = await historyTurn([{ role: "assistant", content: [{ type: "text", text }] }], model);
          this.#sessions.set(key, [...history.slice(turnsCut), [...sent, ...answer]]);
        },
      };
    };
    const wrapperTokens = estimateTokens(untrustedDocument("7"), model) - 1;
    const call: Call = {
      model: model.id,
      prompt: await this.#promptFor(traced, session !== undefined || documents.length > 0),
      documents: documents.map(({ id, tokens }) => ({
        text: filler(this.#labelFor(`document ${tokens} ${id}`), tokens - wrapperTokens, model),
      })),
      question: filler(index.toString(36), traced.questionTokens - MESSAGE_TOKENS * (session ? 1 : 2), model),
      maxTokens: OUTPUT_RESERVE,
      budget: { window: this.#window },
      conversation: session === undefined ? undefined : conversation(session),
    };
    const memory = await this.#isolates.serve(`prompt ${traced.prompt}`, session ?? null, now);
    const { usage } = await run(call, { provider: this.#provider, now: () => this.#now, ...memory });
    this.costNano += costNano({ ...usage, outputTokens: 0 }, model);
    return turnsCut;
  }

  /** A change in `systemTokens` is a new version. The pipeline adds the trust instruction to some calls only. */
  async #promptFor({ prompt: name, systemTokens }: TraceCall, trusts: boolean): Promise<Prompt | undefined> {
    const label = this.#labelFor(`prompt ${systemTokens} ${name}`);
    if (!this.#prompts.has(label)) {
      const tokens = systemTokens - (trusts ? estimateTokens(TRUST_INSTRUCTION, this.#model) : 0);
      const definition = { system: filler(label, tokens, this.#model) };
      this.#prompts.set(
        label,
        await compilePrompt({ name: "traced", version: this.#prompts.size + 1, definition }),
      );
    }
    return this.#prompts.get(label);
  }

  #labelFor(identity: string): string {
    if (!this.#labels.has(identity)) this.#labels.set(identity, `${this.#labels.size.toString(36)}:`);
    return this.#labels.get(identity);
  }
}
