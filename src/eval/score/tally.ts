import { addUsage, NO_USAGE, totalInput, toUsd } from "../../core/models/cost.ts";
import { type CaseResult, creditOf, type EvalReport, type FieldResult, type Score } from "../report.ts";
import type { Outcome } from "../run/outcome.ts";
import { percentile, ratio, wilsonInterval } from "../statistics.ts";
import type { Grounded } from "./grounding.ts";

class Counter {
  #right = 0;
  #credit = 0;
  #creditBefore = 0;
  #total = 0;
  #cases = 0;
  #lastId: string | undefined;
  readonly #lost = { model: 0, schema: 0, validation: 0, budget: 0, grounding: 0, error: 0 };

  /** The repeats of a case arrive together. */
  add(id: string, field: FieldResult): void {
    const { right, rightBeforeGrounding, items, layer } = field;
    if (id !== this.#lastId) this.#cases++;
    this.#lastId = id;
    this.#total++;
    if (right) this.#right++;
    this.#credit += creditOf(field);
    this.#creditBefore += items?.shareBeforeGrounding ?? Number(rightBeforeGrounding);
    if (layer) this.#lost[layer]++;
  }

  score(): Score {
    const accuracy = ratio(this.#credit, this.#total) ?? 0;
    return {
      right: this.#right,
      total: this.#total,
      accuracy,
      interval: wilsonInterval(accuracy, this.#cases),
      accuracyBeforeGrounding: ratio(this.#creditBefore, this.#total) ?? 0,
      lost: this.#lost,
    };
  }
}

type Repeats = NonNullable<EvalReport["flaky"]>[number];

/** Running totals. It keeps one number for each run, the latency, and nothing else of it. */
export class Tally {
  readonly #overall = new Counter();
  readonly #fields = new Map<string, Counter>();
  readonly #tags = new Map<string, Counter>();
  readonly #latencies: number[] = [];
  readonly #counts = {
    resumed: 0,
    answered: 0,
    firstTry: 0,
    attempts: 0,
    neverValid: 0,
    cited: 0,
    grounded: 0,
  };
  #usage = NO_USAGE;
  #costNano: number | null = 0;
  #judgeNano: number | null | undefined;
  readonly #flaky = new Set<Repeats>();
  #repeats: Repeats | undefined;

  add({ id, fields, tags }: CaseResult, outcome: Outcome, { checked }: Grounded, resumed: boolean): void {
    for (const field of fields) {
      this.#overall.add(id, field);
      counterOf(this.#fields, field.path).add(id, field);
      for (const tag of tags) counterOf(this.#tags, tag).add(id, field);
    }
    this.#countRepeat(id, fields);
    const { attempts, error, usage, costUsd, latencyMs } = outcome;
    const counts = this.#counts;
    if (resumed) counts.resumed++;
    if (attempts > 0) counts.answered++;
    if (attempts === 1 && !error) counts.firstTry++;
    if (error?.code.startsWith("output_")) counts.neverValid++;
    counts.attempts += attempts;
    counts.cited += checked.length;
    counts.grounded += checked.filter(({ status }) => status === "grounded").length;
    this.#latencies.push(latencyMs);
    this.#usage = addUsage(this.#usage, usage);
    this.#costNano = addCost(this.#costNano, costUsd);
  }

  addJudgement({ costUsd }: Outcome): void {
    this.#judgeNano = addCost(this.#judgeNano, costUsd);
  }

  /** An outage says nothing of how steady a case is. */
  #countRepeat(id: string, fields: FieldResult[]): void {
    if (fields.some(({ layer }) => layer === "error")) return;
    if (this.#repeats?.id !== id) this.#repeats = { id, passed: 0, runs: 0 };
    const repeats = this.#repeats;
    repeats.runs++;
    if (fields.every(({ right }) => right)) repeats.passed++;
    if (repeats.passed > 0 && repeats.passed < repeats.runs) this.#flaky.add(repeats);
  }

  totals(): Pick<EvalReport, "summary" | "fields" | "tags" | "flaky"> {
    const { resumed, answered, firstTry, attempts, neverValid, cited, grounded } = this.#counts;
    const runs = this.#latencies.length;
    const costUsd = toUsd(this.#costNano);
    return {
      summary: {
        ...this.#overall.score(),
        runs,
        resumed,
        firstTryRate: ratio(firstTry, answered),
        meanAttempts: ratio(attempts, answered),
        neverValid,
        groundingRatio: ratio(grounded, cited),
        usage: this.#usage,
        cacheHitRate: ratio(this.#usage.cacheReadTokens, totalInput(this.#usage)),
        costUsd,
        costPerCaseUsd: costUsd === null ? null : ratio(costUsd, runs),
        judgeCostUsd: this.#judgeNano === undefined ? undefined : toUsd(this.#judgeNano),
        latencyMs: { p50: percentile(this.#latencies, 0.5), p95: percentile(this.#latencies, 0.95) },
      },
      fields: weakestFirst(this.#fields).map(([path, score]) => ({ path, ...score })),
      tags: weakestFirst(this.#tags).map(([tag, score]) => ({ tag, ...score })),
      flaky: [...this.#flaky],
    };
  }
}

function addCost(nano: number | null = 0, usd: number | null): number | null {
  return nano === null || usd === null ? null : nano + Math.round(usd * 1e9);
}

function counterOf(counters: Map<string, Counter>, name: string): Counter {
  const counter = counters.get(name) ?? new Counter();
  counters.set(name, counter);
  return counter;
}

function weakestFirst(counters: Map<string, Counter>): [string, Score][] {
  return Array.from(counters, ([name, counter]): [string, Score] => [name, counter.score()]).sort(
    ([nameA, a], [nameB, b]) => a.accuracy - b.accuracy || (nameA < nameB ? -1 : 1),
  );
}
