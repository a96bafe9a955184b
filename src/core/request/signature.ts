import { canonicalJson, type JsonObject } from "../lib/json.ts";
import { type Effort, findModel, type Model } from "../models/catalog.ts";
import type { PromptMessage } from "../prompts/definition.ts";
import type { ProviderRequest, ProviderTool } from "../provider.ts";
import type { Block, Prefix } from "./block.ts";
import { digestOf, measureFixed } from "./measure.ts";

/** The settings that the provider's cache keys on besides content. Naming the default effort equals omitting it. */
export function settingsKey(
  model: Model,
  effort: Effort | undefined,
  format: JsonObject | undefined,
): string {
  return canonicalJson([model.id, effort ?? model.defaultEffort, format ?? null]);
}

export function toolKey({ name, description, input_schema }: ProviderTool): string {
  return canonicalJson({ name, description, input_schema });
}

/** A block's digest covers its content alone, so a turn's role is added to it. */
export function signedDigest({ place, digest }: Pick<Block, "place" | "digest">): string {
  return place === "tools" || place === "system" ? digest : `${place}:${digest}`;
}

/** The signature of a laid-out request. The account's tag is left out, so accounts can compare theirs. */
export async function signatureOf(settingsDigest: string, blocks: Block[], model: Model): Promise<string> {
  const ahead = blocks.filter(
    ({ place, kind }) => place === "tools" || kind === "message" || (place === "system" && kind !== "tag"),
  );
  return (await measureFixed([settingsDigest, ...ahead.map(signedDigest)].join(), model)).digest;
}

export type SignedRequest = Pick<ProviderRequest, "model" | "tools" | "output_config"> & {
  system?: string | (string | { text: string })[];
};

/**
 * 16 hex digits over all that the provider's cache keys on ahead of the messages, and over `fixedTurns`, which open
 * the messages of every call. Markers do not count.
 */
export async function prefixSignature(
  request: SignedRequest,
  fixedTurns: PromptMessage[] = [],
): Promise<string> {
  const { model, tools = [], system = [], output_config: config } = request;
  const texts = [
    settingsKey(findModel(model), config?.effort, config?.format?.schema),
    ...tools.map(toolKey),
    ...[system].flat().map((block) => (typeof block === "string" ? block : block.text)),
  ];
  const turns = fixedTurns.map(async ({ role, text }) =>
    signedDigest({ place: role, digest: await digestOf(text) }),
  );
  return digestOf((await Promise.all([...texts.map(digestOf), ...turns])).join());
}

// Any large odd number mixes digests well enough: they are already uniform, and a collision could only misplace a marker.
const MIX = 0x9e3779b97f4a7c15n;

/** Each block as the end of a prefix. The output format, which the provider puts first, starts the chain. */
export function chainPrefixes(
  settings: { digest: string; tokens: number },
  blocks: Omit<Prefix, "hash" | "end">[],
): Prefix[] {
  let hash = BigInt(`0x${settings.digest}`);
  let end = settings.tokens;
  return blocks.map(({ kind, stability, name, tokens, digest, variables, boundary, markable, answer }) => {
    hash = BigInt.asUintN(64, (hash ^ (hash >> 29n)) * MIX + BigInt(`0x${digest}`));
    end += tokens;
    const hex = hash.toString(16).padStart(16, "0");
    return { kind, stability, name, tokens, digest, variables, boundary, markable, answer, end, hash: hex };
  });
}

export function prefixesOf(settings: { digest: string; tokens: number }, blocks: Block[]): Prefix[] {
  const isThinking = (block: Block): boolean =>
    block.place === "assistant" && block.content.type.endsWith("thinking");
  return chainPrefixes(
    settings,
    blocks.map((block) => ({ ...block, markable: !isThinking(block), answer: block.place === "assistant" })),
  );
}
