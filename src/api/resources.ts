import { accounts } from "./accounts.ts";
import { agents } from "./agents.ts";
import { alarms } from "./alarms.ts";
import { audit } from "./audit.ts";
import { chat } from "./chat.ts";
import { generation } from "./generation.ts";
import { keys } from "./keys.ts";
import { labels } from "./labels.ts";
import { models } from "./models.ts";
import { prompts } from "./prompts.ts";
import { runs } from "./runs.ts";
import { sessions } from "./sessions.ts";
import { transfer } from "./transfer.ts";
import { usage } from "./usage.ts";
import { versions } from "./versions.ts";

/** `versions` comes before `prompts`, so that /v1/prompts/resolve is not read as an id. */
export const RESOURCES = [
  generation,
  chat,
  sessions,
  versions,
  prompts,
  labels,
  agents,
  audit,
  transfer,
  runs,
  usage,
  alarms,
  accounts,
  keys,
  models,
];
