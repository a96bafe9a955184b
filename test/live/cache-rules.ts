import { randomUUID } from "node:crypto";

/** Over the cache minimum, and new each time, so that an earlier run cannot have cached it. */
const fresh = () => `Run ${randomUUID()}. ${"Keep every answer short and plain. ".repeat(150)}`;
const block = (text, ttl) => ({
  type: "text",
  text,
  ...(ttl && { cache_control: { type: "ephemeral", ttl } }),
});
const schema = {
  type: "object",
  properties: { a: { type: "string" } },
  required: ["a"],
  additionalProperties: false,
};

/** A 5-minute entry may be removed a little late. */
const PAST_FIVE_MINUTES = 8;

/**
 * For each cache rule that the provider does not document, an experiment that finds the simulator's setting for it.
 * `wait` takes minutes.
 */
export function cacheProbes(client, wait) {
  const create = (system, changes = {}) =>
    client.messages.create({
      model: "claude-sonnet-5-6",
      max_tokens: 256,
      output_config: { effort: "low" },
      system,
      messages: [{ role: "user", content: "Reply with the word yes." }],
      ...changes,
    });
  const reads = async (system, changes) => (await create(system, changes)).usage.cache_read_input_tokens > 0;

  async function outlastsFiveMinutes(first, second) {
    const text = fresh();
    await create([block(text, first)]);
    await create([block(text, second)]);
    await wait(PAST_FIVE_MINUTES);
    return reads([block(text, "5m")]);
  }

  return {
    async blocksKeepPaidTtl() {
      const [a, b] = [fresh(), fresh()];
      await create([block(a, "5m")]);
      await create([block(a), block(b, "1h")]);
      await wait(50);
      return !(await reads([block(a), block(b, "1h")]));
    },
    async hitRenewsNested() {
      const [a, b] = [fresh(), fresh()];
      await create([block(a, "5m"), block(b, "5m")]);
      await wait(PAST_FIVE_MINUTES / 2);
      await create([block(a), block(b, "5m")]);
      await wait(PAST_FIVE_MINUTES / 2);
      return reads([block(a, "5m")]);
    },
    async writesBeforeHit() {
      const [a, b] = [fresh(), fresh()];
      await create([block(a), block(b, "5m")]);
      await create([block(a, "5m"), block(b, "5m")]);
      return reads([block(a, "5m")]);
    },
    remarkExtendsTtl: () => outlastsFiveMinutes("5m", "1h"),
    remarkShortensTtl: async () => !(await outlastsFiveMinutes("1h", "5m")),
    async settingsKeepSystem() {
      const system = [block(fresh(), "5m")];
      await create(system);
      return reads(system, { output_config: { effort: "medium" } });
    },
    async formatPosition() {
      const system = [block(fresh(), "5m")];
      const cached = ({ usage }) => usage.cache_creation_input_tokens + usage.cache_read_input_tokens;
      const plain = cached(await create(system));
      const output_config = { effort: "low", format: { type: "json_schema", schema } };
      return cached(await create(system, { output_config })) > plain ? "before_system" : "after_system";
    },
    /** The provider cannot be made to fail, so this breaks the reply off by hanging up. */
    async failureLeavesEntries() {
      const system = [block(fresh(), "5m")];
      try {
        for await (const { type } of await create(system, { stream: true }))
          if (type === "message_start") break;
      } catch {
        // A reply that breaks by itself serves as well.
      }
      return reads(system);
    },
  };
}

/** What the planner takes each probe to find. */
export const ASSUMED = {
  blocksKeepPaidTtl: false,
  hitRenewsNested: false,
  writesBeforeHit: false,
  remarkExtendsTtl: false,
  remarkShortensTtl: false,
  settingsKeepSystem: false,
  formatPosition: "before_system",
  failureLeavesEntries: true,
};
