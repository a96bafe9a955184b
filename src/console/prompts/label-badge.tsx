import type { VNode } from "preact";
import { Badge } from "../ui/badge.tsx";

/** The label that a bare name means. */
export const PRODUCTION = "production";

export function LabelBadge({ name, detail }: { name: string; detail?: string }): VNode {
  return (
    <Badge tone={name === PRODUCTION ? "good" : "accent"}>{detail ? `${name} · ${detail}` : name}</Badge>
  );
}
