import { z } from "zod";

/** The day on which these figures were read from the provider's documentation. */
export const CATALOG_DATE = "2027-01-02";
export const DEFAULT_MODEL = "claude-sonnet-5-6";

export const Effort = z.enum(["low", "medium", "high", "xhigh", "max"]);
export type Effort = z.infer<typeof Effort>;

const price = z.number().nonnegative();

/** USD for a million tokens. */
export const Prices = z.strictObject({
  input: price,
  output: price,
  cacheWrite5m: price,
  cacheWrite1h: price,
  cacheRead: price,
});
export type Prices = z.infer<typeof Prices>;

export const Model = z.strictObject({
  id: z.string(),
  window: z.int().positive(),
  maxOutput: z.int().positive(),
  /** `old` through Claude 4.6 and Haiku 4.5, `new` from 4.7 on. */
  tokenizer: z.enum(["old", "new"]),
  /** The provider silently does not cache a shorter prefix. */
  cacheMinimum: z.int().nonnegative(),
  /** Null when the model takes no effort setting. */
  defaultEffort: Effort.nullable(),
  /** Only for a model that lacks some of the levels. */
  efforts: z.array(Effort).optional(),
  /** Null for a model that the catalog lacks. */
  prices: Prices.nullable(),
  /** Prices for the whole request once its input is above a size. */
  priceStep: z.strictObject({ above: z.int().positive(), prices: Prices }).optional(),
  retiresOn: z.iso.date().optional(),
});
export type Model = z.infer<typeof Model>;

/** Tried in order while a call's own model is overloaded, limited or failing. */
export const FallbackModels = z.array(z.string().trim().min(1).max(200)).max(3);

/** Changes and additions to the catalog, by model id. */
export const ModelOverrides = z.record(z.string(), Model.omit({ id: true }).partial());
export type ModelOverrides = z.infer<typeof ModelOverrides>;

export type Catalog = ReadonlyMap<string, Model>;

function usd(input: number, output: number, cacheRead: number): Prices {
  return { input, output, cacheWrite5m: input * 1.25, cacheWrite1h: input * 2, cacheRead };
}

type Traits = Omit<Model, "id" | "prices">;

const CURRENT: Traits = {
  window: 1_000_000,
  maxOutput: 128_000,
  tokenizer: "new",
  cacheMinimum: 512,
  defaultEffort: "high",
};
const MEDIUM: Traits = { ...CURRENT, defaultEffort: "medium" };
const V4_6: Traits = {
  ...CURRENT,
  tokenizer: "old",
  cacheMinimum: 4096,
  efforts: ["low", "medium", "high", "max"],
};
const V4_5: Traits = { ...V4_6, window: 200_000, maxOutput: 64_000, efforts: ["low", "medium", "high"] };
const HAIKU_4_5 = { ...V4_5, prices: usd(1, 5, 0.1), defaultEffort: null, efforts: undefined };
const OPUS_4_5 = { ...V4_5, prices: usd(5, 25, 0.5), retiresOn: "2027-01-22" };

const MODELS: Model[] = [
  { id: "claude-opus-5-6", ...MEDIUM, prices: usd(4, 20, 0.2) },
  { id: "claude-sonnet-5-6", ...MEDIUM, prices: usd(2, 10, 0.1) },
  { id: "claude-fable-5-2", ...CURRENT, prices: usd(8, 40, 0.2) },
  {
    id: "claude-haiku-5-5",
    ...MEDIUM,
    prices: usd(0.1, 0.5, 0.01),
    priceStep: { above: 100_000, prices: usd(0.5, 2.5, 0.05) },
  },
  { id: "claude-opus-5-5", ...MEDIUM, prices: usd(4, 20, 0.2) },
  { id: "claude-sonnet-5-5", ...CURRENT, prices: usd(2, 10, 0.1) },
  { id: "claude-fable-5-1", ...CURRENT, prices: usd(10, 50, 0.25) },
  { id: "claude-fable-5", ...CURRENT, prices: usd(10, 50, 1) },
  { id: "claude-opus-5", ...CURRENT, prices: usd(5, 25, 0.5) },
  { id: "claude-sonnet-5", ...CURRENT, prices: usd(2, 10, 0.2), cacheMinimum: 1024 },
  { id: "claude-opus-4-8", ...CURRENT, prices: usd(5, 25, 0.5), cacheMinimum: 1024 },
  { id: "claude-opus-4-7", ...CURRENT, prices: usd(5, 25, 0.5), cacheMinimum: 2048 },
  { id: "claude-opus-4-6", ...V4_6, prices: usd(5, 25, 0.5) },
  { id: "claude-sonnet-4-6", ...V4_6, prices: usd(3, 15, 0.3), cacheMinimum: 1024 },
  { id: "claude-haiku-4-5", ...HAIKU_4_5 },
  { id: "claude-haiku-4-5-20251001", ...HAIKU_4_5 },
  { id: "claude-opus-4-5", ...OPUS_4_5 },
  { id: "claude-opus-4-5-20251101", ...OPUS_4_5 },
];

export const CATALOG: Catalog = new Map(MODELS.map((model) => [model.id, model]));

/** A model that the catalog lacks is taken to be like the current ones, at an unknown price. */
export function findModel(id: string, catalog: Catalog = CATALOG): Model {
  return catalog.get(id) ?? { id, ...CURRENT, prices: null };
}

export function catalogWith(overrides: ModelOverrides): Catalog {
  const changed = Object.entries(overrides).map(
    ([id, fields]) => [id, { ...findModel(id), ...fields }] as const,
  );
  return new Map([...CATALOG, ...changed]);
}
