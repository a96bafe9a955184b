import { z } from "zod";
import { messageOf } from "../core/errors.ts";
import { parseJson } from "../core/lib/json-exact.ts";
import { type Catalog, catalogWith, ModelOverrides } from "../core/models/catalog.ts";
import { badInput } from "../eval/bad-input.ts";
import type { Settings } from "./settings.ts";

export function catalogOf({ PREAMBLE_MODELS = "{}" }: Settings): Catalog {
  try {
    return catalogWith(ModelOverrides.parse(parseJson(PREAMBLE_MODELS)));
  } catch (error) {
    throw badInput(
      `PREAMBLE_MODELS: ${error instanceof z.ZodError ? z.prettifyError(error) : messageOf(error)}`,
    );
  }
}
