import type { VNode } from "preact";
import type { Run } from "../../client/index.ts";
import { words } from "../format.ts";
import { Badge, type Tone } from "../ui/badge.tsx";

export const STATUS_TONES: Record<Run["status"], Tone> = {
  succeeded: "plain",
  failed: "bad",
  cancelled: "warn",
  lost: "bad",
};

export function RunStatus({ status }: Pick<Run, "status">): VNode {
  return <Badge tone={STATUS_TONES[status]}>{words(status)}</Badge>;
}
