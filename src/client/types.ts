export type { Account, OwnAccount } from "../contract/accounts.ts";
export type { Agent, AgentCreate, AgentUpdate, UpdatedAgent } from "../contract/agents.ts";
export type { Alarm, AlarmEvent, ListedAlarm } from "../contract/alarms.ts";
export type { AuditEntry } from "../contract/audit.ts";
export type { Batch } from "../contract/batches.ts";
export type { AgentDeleteCheck, Break, DeleteCheck } from "../contract/breaks.ts";
export type { ToolResult } from "../contract/chat.ts";
export type { Page } from "../contract/common.ts";
export type { GenerationResult } from "../contract/generation.ts";
export type { Judge, JudgeSet } from "../contract/judges.ts";
export type { Key, KeyName, NewKey, Scope } from "../contract/keys.ts";
export type { Canary, CanaryVerdict, Label, LabelMove, MovedLabel } from "../contract/labels.ts";
export type {
  Prompt,
  PromptCreate,
  PromptUpdate,
  PromptVersion,
  SavedPrompt,
  UpdatedPrompt,
} from "../contract/prompts.ts";
export type { Run, RunWithText } from "../contract/runs.ts";
export type { Score, ScoreCreate } from "../contract/scores.ts";
export type { ChatResult, Message, Session, SessionDetail } from "../contract/sessions.ts";
export type { ImportSummary } from "../contract/transfer.ts";
export type { UsageBucket, UsageGroup, UsageReport, UsageTotals } from "../contract/usage.ts";
export type { Document } from "../core/call.ts";
export type { ClientErrorCode, ErrorCode } from "../core/errors.ts";
export type { Usage } from "../core/models/cost.ts";
export type { ObjectResult, Preview, RunResult } from "../core/result/result.ts";
export type { RunContent } from "../core/result/run-content.ts";
export type { Warning } from "../core/result/warning.ts";
export type { Answer } from "./answer.ts";
export type { ChatAnswer, ChatRequest } from "./chat.ts";
export type { Paged } from "./http.ts";
export type { ExportSource, ImportOptions } from "./transfer.ts";
