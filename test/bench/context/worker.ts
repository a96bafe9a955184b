import { ContextBudget } from "../../../src/core/compose/budget/budget.ts";
import { untrustedDocument } from "../../../src/core/compose/trust/wrap.ts";
import { estimateTokens } from "../../../src/core/models/tokens/estimate.ts";

let text = "";
let tokens = 0;

function place(window: number): number {
  const budget = new ContextBudget({ window, outputReserve: 0, safetyMargin: 0 });
  return budget.place([{ name: "document", text, untrusted: { id: "1" } }]).report.used;
}

const JOBS = {
  idle: () => 0,
  estimate: () => estimateTokens(text),
  neutralise: () => untrustedDocument(text).length,
  fits: () => place(Number.MAX_SAFE_INTEGER),
  trimmed: () => place(Math.floor(tokens * 0.9)),
};
export type Job = keyof typeof JOBS;

export default {
  async fetch(request: Request): Promise<Response> {
    const order = await request.json<{ text: string } | { job: Job; times: number }>();
    if ("text" in order) {
      text = order.text;
      tokens = place(Number.MAX_SAFE_INTEGER);
      return Response.json(tokens);
    }
    let sum = 0;
    for (let done = 0; done < order.times; done++) sum += JOBS[order.job]();
    return Response.json(sum);
  },
};
