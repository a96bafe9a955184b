import { z } from "zod";

export const LONE_SURROGATE =
  "The text holds half of a character (a lone surrogate), as left by slicing an emoji. Cut between characters.";

/** A string that D1 stores unchanged and the provider accepts. */
export const Text = z.string().refine((text) => text.isWellFormed(), LONE_SURROGATE);
