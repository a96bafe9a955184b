import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import Anthropic from "@anthropic-ai/sdk";
import pMap from "p-map";
import { paragraph, pdf, word } from "../../support/files.ts";
import { conversation, type Job, MODEL, newText, times } from "./job.ts";

const sdk = ({ url, key }) => new Anthropic({ baseURL: url, apiKey: key, maxRetries: 0 });

function withDocument(make): Job["prepare"] {
  return (size, { client }) => {
    const documents = [make(size)];
    return () => client.generate({ prompt: "Who are the parties?", documents });
  };
}

function batchOf(size: number) {
  const params = () => ({
    model: MODEL,
    max_tokens: 100,
    messages: [{ role: "user", content: newText(2000) }],
  });
  return { requests: times(size, (index) => ({ custom_id: `r${index}`, params: params() })) };
}

/** Scored runs of one user, on both sides of a canary. */
export async function withRuns(size: number, { client }): Promise<string> {
  await client.accounts.updateOwn({ keepText: true });
  const { id } = await client.prompts.create({ name: "triage", template: "Route {{ticket}}" });
  await client.prompts.update(id, { template: "Sort {{ticket}}" });
  await client.labels.set(id, "production", { version: 1, canary: { version: 2, percent: 50 } });
  const serve = async (index: number) => {
    const call = {
      promptId: id,
      variables: { ticket: newText(500) },
      metadata: { customer: `c${index % 20}` },
    };
    const run = await client.generate({ ...call, userId: index % 2 ? `user-${index}` : "ann" });
    await client.runs.score(run.id, { name: "right", value: index % 5 > 0 });
  };
  await pMap(times(size, Number), serve, { concurrency: 8 });
  while ((await client.usage.get()).totals.runs < size) await sleep(100);
  return id;
}

function overRuns(title: string, work): Job {
  const prepare = async (size, place) => {
    const promptId = await withRuns(size, place);
    return () => work(place.client, promptId);
  };
  return { title, usual: 50, unit: "runs", prepare };
}

export const ROUTES: Job[] = [
  {
    title: "`/v1/messages`, all of it new",
    usual: 75,
    unit: "tool calls",
    prepare(size, place) {
      const body = conversation(size);
      return () => sdk(place).messages.create(body);
    },
  },
  {
    title: "`/v1/messages/count_tokens`",
    usual: 75,
    unit: "tool calls",
    prepare(size, place) {
      const { max_tokens: _, ...body } = conversation(size);
      return () => sdk(place).messages.countTokens(body);
    },
  },
  {
    title: "Creating a batch",
    usual: 500,
    unit: "requests",
    prepare(size, place) {
      const body = batchOf(size);
      return () => sdk(place).messages.batches.create(body);
    },
  },
  {
    title: "Reading a batch's results",
    usual: 500,
    unit: "requests",
    async prepare(size, place) {
      const { batches } = sdk(place).messages;
      const { id } = await batches.create(batchOf(size));
      return async () => assert.equal((await Array.fromAsync(await batches.results(id))).length, size);
    },
  },
  {
    title: "Generation with a PDF",
    usual: 20,
    unit: "pages",
    prepare: withDocument((size) =>
      pdf(times(size, () => times(40, () => newText(75).replace(/[“”\n]/g, "")).join("\n"))),
    ),
  },
  {
    title: "Generation with a Word file",
    usual: 200,
    unit: "paragraphs",
    prepare: withDocument((size) => word(times(size, () => paragraph(newText(300))).join(""))),
  },
  {
    title: "An answer that cites",
    usual: 20,
    unit: "passages",
    prepare(size, { client, simulator }) {
      const documents = times(size, () => ({ text: newText(2000) }));
      const citations = documents.map(({ text }, document) => ({
        claim: `Claim ${document}.`,
        document,
        quote: text.slice(0, 200),
      }));
      simulator.script({ text: citations.map(({ claim }) => claim).join(" "), citations });
      const call = { prompt: "What is agreed?", documents, output: { type: "text", cite: true } };
      return async () => assert.equal((await client.generate(call)).citations.length, size);
    },
  },
  {
    title: "Saving and running a prompt with turns",
    usual: 10,
    unit: "pairs",
    prepare(size, { client }) {
      const messages = times(2 * size, (index) => ({
        role: index % 2 ? "assistant" : "user",
        text: newText(1000),
      }));
      return async () => {
        const { id } = await client.prompts.create({ name: "few-shot", template: "Go on.", messages });
        await client.generate({ promptId: id });
      };
    },
  },
  overRuns("A canary's verdict", (client, id) => client.labels.verdict(id, "production")),
  overRuns("Usage by metadata", (client) =>
    client.usage.get({ groupBy: "metadata", metadataKey: "customer" }),
  ),
  overRuns("Erasing a user, who made half of the runs", (client) => client.users.delete("ann")),
];
