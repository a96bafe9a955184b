/** The `anthropic-version` under which Preamble itself speaks the provider's API. */
export const ANTHROPIC_VERSION = "2026-10-21";

/** The headers that the Worker and the client share. */
export const HEADERS = {
  requestId: "X-Request-Id",
  userId: "X-BA-User-Id",
  runId: "X-BA-Turn-Id",
  /** The account's revision. A client that echoes it sees its own writes in every isolate. */
  revision: "Preamble-Revision",
  promptRef: "Preamble-Prompt-Ref",
  prefixSignature: "Preamble-Prefix-Signature",
  replayed: "Preamble-Replayed",
  simulated: "Preamble-Simulated",
  trimmed: "Preamble-Trimmed",
} as const;
