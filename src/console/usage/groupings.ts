import type { UsageBucket, UsageGroup } from "../../client/index.ts";
import type { Query } from "../address.ts";
import { day } from "../format.ts";
import type { Names } from "../hooks/use-names.ts";

export interface Grouping {
  groupBy: UsageGroup;
  title: string;
  /** Empty for the bucket of runs that have no value to group by. */
  name: (bucket: UsageBucket, names: Names) => string | null;
  /** The filters that list the bucket's runs. */
  runs: (bucket: UsageBucket) => Query;
}

export const GROUPINGS: [Grouping, ...Grouping[]] = [
  {
    groupBy: "promptVersion",
    title: "Version",
    name: (b) => b.promptRef,
    runs: ({ promptId, promptVersion }) => ({ promptId, promptVersion }),
  },
  { groupBy: "prompt", title: "Prompt", name: (b) => b.promptName, runs: ({ promptId }) => ({ promptId }) },
  {
    groupBy: "agent",
    title: "Agent",
    name: (b, names) => b.agentId && names.of(b.agentId),
    runs: ({ agentId }) => ({ agentId }),
  },
  { groupBy: "model", title: "Model", name: (b) => b.model, runs: ({ model }) => ({ model }) },
  {
    groupBy: "key",
    title: "Key",
    name: (b, names) => b.keyId && names.of(b.keyId),
    runs: ({ keyId }) => ({ keyId }),
  },
  { groupBy: "user", title: "User", name: (b) => b.userId, runs: ({ userId }) => ({ userId }) },
  {
    groupBy: "session",
    title: "Session",
    name: (b) => b.sessionId,
    runs: ({ sessionId }) => ({ sessionId }),
  },
  {
    groupBy: "metadata",
    title: "Metadata",
    name: (b) => b.metadataValue,
    runs: ({ metadataValue }) => ({ metadataValue }),
  },
  {
    groupBy: "day",
    title: "Day",
    name: (b) => b.day && day(b.day),
    runs: (b) => ({ from: b.day, to: b.day }),
  },
];
