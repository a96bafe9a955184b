import { prose } from "../cpu/workloads.ts";

export interface Job {
  title: string;
  usual: number;
  unit: string;
  /** Sets up an input of this size, in an empty account and folder. Only the work that it returns is measured. */
  prepare(size: number, place): Promise<() => Promise<unknown>> | (() => Promise<unknown>);
}

export const MODEL = "claude-sonnet-5-6";

let seed = 100;

/** Never the same twice, so that nothing is answered from memory. */
export const newText = (length: number): string => prose(length, seed++);

export const times = (count: number, make) => Array.from({ length: count }, (_, index) => make(index));

/** An agent's request after this many tool calls, each with 2 KB of output. */
export function conversation(steps: number) {
  const turns = times(steps, (step) => [
    {
      role: "assistant",
      content: [{ type: "tool_use", id: `toolu_${step}`, name: "read", input: { step } }],
    },
    {
      role: "user",
      content: [{ type: "tool_result", tool_use_id: `toolu_${step}`, content: newText(2000) }],
    },
  ]);
  return {
    model: MODEL,
    max_tokens: 1024,
    tools: [{ name: "read", input_schema: { type: "object" } }],
    messages: [{ role: "user", content: newText(200) }, ...turns.flat()],
  };
}
