import type { Usage } from "../core/models/cost.ts";
import { DEFAULT_IDLE_TIMEOUT_MS } from "./anthropic.ts";
import { readUsage } from "./billing.ts";
import { readReply } from "./stream.ts";

/**
 * Tells `onUsage` how the provider read a request, and leaves the response whole for its caller. A stream says
 * so in its first event, so it is not waited for, and the rest of it is not read. A broken reply tells nothing.
 */
export async function watchOpeningUsage(response: Response, onUsage: (usage: Usage) => void): Promise<void> {
  try {
    if (response.headers.get("content-type")?.startsWith("text/event-stream")) {
      watchStream(response.clone(), onUsage);
      return;
    }
    const { usage, billing } = readUsage(await response.clone().json());
    onUsage(billing.promptUsage ?? usage);
  } catch {
    // The caller meets the same fault in its own copy.
  }
}

function watchStream(copy: Response, onUsage: (usage: Usage) => void): void {
  const heard = new AbortController();
  const onFirstUsage = (usage: Usage): void => {
    if (!heard.signal.aborted) onUsage(usage);
    heard.abort();
  };
  readReply(copy, DEFAULT_IDLE_TIMEOUT_MS, { signal: heard.signal, onUsage: onFirstUsage }).catch(() => {});
}
