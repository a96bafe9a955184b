import type { AuditEntry, Preamble } from "../../client/index.ts";

/** The audit events since the day `from` that changed which prompt text callers get, oldest first. */
export async function releasesSince(
  client: Preamble,
  { from, promptId }: { from: string; promptId?: string },
  signal: AbortSignal,
): Promise<AuditEntry[]> {
  async function entries(action: string): Promise<AuditEntry[]> {
    const found: AuditEntry[] = [];
    for await (const entry of client.audit.list({ action, subjectId: promptId, limit: 200 }, { signal })) {
      if (entry.createdAt < from) break;
      found.push(entry);
    }
    return found;
  }
  const [moves, saves] = await Promise.all([entries("label"), entries("prompt.update")]);
  return [...moves, ...saves.filter(({ details }) => details.live)].sort(
    (a, b) => Date.parse(a.createdAt) - Date.parse(b.createdAt),
  );
}
