import { z } from "zod";
import { AnswerCitation } from "../core/grounding/report.ts";
import type { RunResult } from "../core/result/result.ts";

const common = {
  sourceId: z.string(),
  title: z.string(),
  providerMetadata: z.object({ preamble: AnswerCitation }),
};

/** A citation as a part of the AI SDK's UI messages. */
export const SourcePart = z.discriminatedUnion("type", [
  z.object({ type: z.literal("source-url"), url: z.string(), ...common }),
  z.object({ type: z.literal("source-document"), mediaType: z.string(), ...common }),
]);
export type SourcePart = z.infer<typeof SourcePart>;

/** A citation that is not in its document is no source. Pages make a link of `url`, so only a web address goes there. */
export function sourceParts({ id, citations = [] }: RunResult): SourcePart[] {
  return citations.flatMap((citation, index): SourcePart[] => {
    const { status, documentId, title = documentId ?? "", url = "" } = citation;
    if (status === "citation_not_found") return [];
    const part = { sourceId: `${id}.${index + 1}`, title, providerMetadata: { preamble: citation } };
    return [
      /^https?:\/\//i.test(url)
        ? { type: "source-url", url, ...part }
        : { type: "source-document", mediaType: "text/plain", ...part },
    ];
  });
}
