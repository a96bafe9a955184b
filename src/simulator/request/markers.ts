import { invalid } from "../failure.ts";
import type { Prefix } from "./prompt.ts";
import type { CountRequest, Ttl } from "./wire.ts";

const MAX_MARKERS = 4;

export type Marker = Prefix & { ttl: Ttl };

export function readMarkers(prefixes: Prefix[], { cache_control }: CountRequest): Marker[] {
  const markers = prefixes.filter((prefix): prefix is Marker => prefix.ttl !== undefined);
  const last = prefixes.findLast(({ type }) => type !== "thinking" && type !== "redacted_thinking");
  const slots = markers.length + (cache_control ? 1 : 0);
  if (slots > MAX_MARKERS) {
    throw invalid(`A maximum of ${MAX_MARKERS} blocks with cache_control may be provided. Found ${slots}.`);
  }
  if (cache_control && last) {
    const ttl = cache_control.ttl ?? "5m";
    if (last.ttl === undefined) markers.push({ ...last, ttl });
    else if (last.ttl !== ttl) throw invalid(`cache_control: its ttl differs from that of ${last.path}.`);
  }
  const late = markers.find(({ ttl }, index) => ttl === "1h" && markers[index - 1]?.ttl === "5m");
  if (late) {
    throw invalid(`${late.path}.cache_control.ttl: a ttl='1h' block must not come after a ttl='5m' block.`);
  }
  return markers;
}
