import { messageBlock } from "../../request/block.ts";
import { measureContent } from "../../request/measure.ts";
import type { Draft } from "../draft.ts";
import { type Fittable, untrimmed } from "./content.ts";

/** A turn's images, which are sent whole. */
export async function imageContent({ call, model }: Draft): Promise<Fittable> {
  const blocks = (call.conversation?.attachments ?? []).map(async (content) =>
    messageBlock("attachment", content, await measureContent(content, model)),
  );
  return untrimmed("attachments", await Promise.all(blocks));
}
