import { z } from "zod";
import { Model } from "../core/models/catalog.ts";

export const ModelList = z.object({
  data: z.array(Model),
  defaultModel: z.string(),
  /** The day on which the built-in prices and limits were read. */
  asOf: z.iso.date(),
});
export type ModelList = z.infer<typeof ModelList>;
