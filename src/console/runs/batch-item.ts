import type { Run } from "../../client/index.ts";

/** The batch and the request that a run came from. A caller's own metadata may use the same field for something else. */
export function batchItemOf({ messagesApi, metadata }: Run): { id: string; customId?: string } | undefined {
  const { id, customId } = Object(metadata.batch);
  if (!messagesApi || typeof id !== "string" || !id.startsWith("msgbatch_")) return undefined;
  return { id, customId: typeof customId === "string" ? customId : undefined };
}
