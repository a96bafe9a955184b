import { Agent, request } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import type { Contender } from "./contenders.ts";
import { deltasFor, ticketFor, WORKLOADS } from "./workloads.ts";

export interface Timing {
  firstByteMs: number;
  totalMs: number;
}

const agent = new Agent({ keepAlive: true, timeout: 4000 });
let serial = 0;

function post({ url, headers, body }): Promise<Timing & { status: number; text: string }> {
  const bytes = Buffer.from(JSON.stringify(body));
  const options = { method: "POST", agent, headers: { "content-type": "application/json", ...headers } };
  const start = performance.now();
  return new Promise((resolve, reject) => {
    const outgoing = request(url, options, (response) => {
      let firstByteMs: number;
      let text = "";
      response.setEncoding("utf8").on("error", reject);
      response.on("data", (chunk) => {
        firstByteMs ??= performance.now() - start;
        text += chunk;
      });
      response.on("end", () => {
        resolve({ status: response.statusCode, text, firstByteMs, totalMs: performance.now() - start });
      });
    });
    outgoing.on("error", reject).end(bytes);
  });
}

async function ask(contender: Contender, name: string): Promise<Timing> {
  const workload = WORKLOADS[name];
  const ticket = ticketFor(name, ++serial);
  const { status, text, ...timing } = await post(contender.request(workload, ticket));
  if (status === 200 && contender.read(text, workload) === deltasFor(ticket, workload).join(""))
    return timing;
  throw new Error(`A wrong answer to ${ticket}, with status ${status}: ${text.slice(0, 500)}`);
}

/** Sends `count` requests, `width` at a time, and checks every answer. */
export async function load(contender: Contender, name: string, count: number, width: number) {
  const { pauseMs } = WORKLOADS[name];
  const timings: Timing[] = [];
  let left = count;
  const caller = async () => {
    while (left-- > 0) {
      timings.push(await ask(contender, name));
      if (pauseMs) await sleep(pauseMs);
    }
  };
  await Promise.all(Array.from({ length: pauseMs ? 1 : width }, caller));
  return timings;
}
