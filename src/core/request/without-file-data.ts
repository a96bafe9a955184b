import type { ProviderMessage, ProviderRequest } from "../provider.ts";

type Part = ProviderMessage["content"][number];

/**
 * A request to show, with each file's base64 replaced by its length. The caller has the files already, and writing
 * 15 MB of them into a reply takes several times that of a Worker's 128 MB.
 */
export function withoutFileData(request: ProviderRequest): ProviderRequest {
  const messages = request.messages.map(({ role, content }) => ({ role, content: content.map(withoutData) }));
  return { ...request, messages };
}

function withoutData<Each extends Part>(part: Each): Each {
  if (!("source" in part) || part.source.type !== "base64") return part;
  return { ...part, source: { ...part.source, data: `(${part.source.data.length} characters of base64)` } };
}
