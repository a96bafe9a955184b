import type { Agent, Preamble } from "../../client/index.ts";
import type { Problem } from "./problem.ts";

/** What a deployment knows of a prompt. */
export interface Traffic {
  agent: Agent;
  /** The versions that a label sends calls to. */
  labelled: number[];
  callsPerMonth: number;
}

export async function readTraffic(client: Preamble, name: string, agentId?: string): Promise<Traffic> {
  const [prompt] = (await client.prompts.list({ name, userId: "" })).data;
  const [agent, labels, usage] = await Promise.all([
    client.agents.get(agentId ?? prompt?.agentId ?? "default"),
    prompt && client.labels.list(prompt.id),
    prompt && client.usage.get({ promptId: prompt.id }),
  ]);
  return {
    agent,
    labelled: labels?.data.flatMap(({ version, canary }) => [version, canary?.version ?? version]) ?? [],
    callsPerMonth: usage?.totals.requestCount ?? 0,
  };
}

/** Prices the findings by the calls to every version, since this one would get them all once it is live. */
export function withMonthlyCost(problem: Problem, { callsPerMonth }: Traffic): Problem {
  if (typeof problem.costPer1000CallsUsd !== "number") return problem;
  const costPerMonthUsd = (problem.costPer1000CallsUsd * callsPerMonth) / 1000;
  const calls = `${callsPerMonth.toLocaleString("en-US")} ${callsPerMonth === 1 ? "call" : "calls"}`;
  const sentence =
    callsPerMonth === 0
      ? "The prompt had no calls in the last 30 days."
      : `At its ${calls} of the last 30 days, that is $${costPerMonthUsd.toFixed(costPerMonthUsd < 0.1 ? 4 : 2)} a month.`;
  return { ...problem, message: `${problem.message} ${sentence}`, callsPerMonth, costPerMonthUsd };
}
