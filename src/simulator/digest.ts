import { createHash } from "node:crypto";

/** A short hash of the parts. Synchronous, so that a request reads the cache at the moment it starts. */
export function digest(...parts: string[]): string {
  const hash = createHash("sha1");
  for (const part of parts) hash.update(`${part.length}:`).update(part);
  return hash.digest("base64url");
}
