import { cachingFetch } from "../../../src/library/index.ts";
import { conversation, type Job } from "./job.ts";

const MESSAGE = { content: [], stop_reason: "end_turn", usage: { input_tokens: 10, output_tokens: 1 } };

export const LIBRARY: Job[] = [
  {
    title: "`cachingFetch`, ten calls",
    usual: 75,
    unit: "tool calls",
    prepare(size) {
      const send = cachingFetch({ fetch: async () => Response.json(MESSAGE) });
      const init = { method: "POST", body: JSON.stringify(conversation(size)) };
      return async () => {
        for (let call = 0; call < 10; call++) await send("http://127.0.0.1:9/v1/messages", init);
      };
    },
  },
];
