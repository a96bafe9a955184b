import { z } from "zod";

/** Something worth knowing that did not stop a save or a run. */
export const Warning = z.object({
  code: z.string(),
  message: z.string(),
  /** JSON Pointer into the prompt's definition or the request. */
  path: z.string().optional(),
  /** 1-based, within the text that `path` names. */
  line: z.number().optional(),
});
export type Warning = z.infer<typeof Warning>;
