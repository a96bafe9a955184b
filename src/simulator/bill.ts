import type { SimulatedModel } from "./models.ts";

export interface Tokens {
  inputTokens: number;
  cacheReadTokens: number;
  cacheWrite5mTokens: number;
  cacheWrite1hTokens: number;
  outputTokens: number;
}

export type InputTokens = Omit<Tokens, "outputTokens">;

export interface Bill extends Tokens {
  /** Requests that were charged for. */
  calls: number;
  costNano: number;
}

/** Sets what one call has written so far. Its first use also charges for the input. */
export type Meter = (outputTokens: number) => void;

export function emptyBill(): Bill {
  return {
    calls: 0,
    inputTokens: 0,
    cacheReadTokens: 0,
    cacheWrite5mTokens: 0,
    cacheWrite1hTokens: 0,
    outputTokens: 0,
    costNano: 0,
  };
}

export function openMeter(bill: Bill, input: InputTokens, model: SimulatedModel, factor: number): Meter {
  const { inputTokens, cacheReadTokens, cacheWrite5mTokens, cacheWrite1hTokens } = input;
  const size = inputTokens + cacheReadTokens + cacheWrite5mTokens + cacheWrite1hTokens;
  const { prices } = model.longPrompt && size > model.longPrompt.above ? model.longPrompt : model;
  const [plain, output, write5m, write1h, read] = prices;
  const inputCost =
    inputTokens * plain +
    cacheReadTokens * read +
    cacheWrite5mTokens * write5m +
    cacheWrite1hTokens * write1h;

  let charged: { outputTokens: number; cost: number } | undefined;
  return (outputTokens) => {
    if (!charged) {
      bill.calls += 1;
      bill.inputTokens += inputTokens;
      bill.cacheReadTokens += cacheReadTokens;
      bill.cacheWrite5mTokens += cacheWrite5mTokens;
      bill.cacheWrite1hTokens += cacheWrite1hTokens;
    }
    const cost = Math.round((inputCost + outputTokens * output) * factor);
    bill.outputTokens += outputTokens - (charged?.outputTokens ?? 0);
    bill.costNano += cost - (charged?.cost ?? 0);
    charged = { outputTokens, cost };
  };
}
