import type { VNode } from "preact";
import type { Run } from "../../client/index.ts";
import { words } from "../format.ts";
import { Badge, type Tone } from "../ui/badge.tsx";
import type { Option } from "../ui/field.tsx";

const STATUS_TONES: Record<Run["status"], Tone> = {
  succeeded: "plain",
  failed: "bad",
  cancelled: "warn",
  lost: "bad",
};

export const STATUS_OPTIONS: Option[] = [
  ["", "Any status"],
  ...Object.keys(STATUS_TONES).map((status): Option => [status, words(status)]),
];

export function RunStatus({ status }: Pick<Run, "status">): VNode {
  return <Badge tone={STATUS_TONES[status]}>{words(status)}</Badge>;
}
