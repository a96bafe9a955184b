import { type Issue, messageOf, PreambleError } from "../../core/errors.ts";

export type Mistake = Pick<Issue, "path" | "message">;

/** The fields that the console calls something else than the API does, and the items of each list. */
const NAMES: [pointer: RegExp, name: string][] = [
  [/^\/output\/rules\/(\d+)(\/rule)?/, "Rule"],
  [/^\/output\/cite\/(\d+)/, "Cited field"],
  [/^\/output\/cite/, "Cited fields"],
  [/^\/output\/schema/, "Schema"],
  [/^\/note/, "Version note"],
  [/^\/output\/maxAttempts/, "Attempts"],
  [/^\/messages\/(\d+)(\/text)?/, "Turn"],
  [/^\/messages/, "Turns"],
  [/^\/examples\/(\d+)/, "Example"],
  [/^\/tools\/(\d+)/, "Tool"],
  [/^\/includes\/(\d+)/, "Include"],
  [/^\/documents\/(\d+)/, "Document"],
  [/^\/tags\/(\d+)/, "Tag"],
  [/^\/fallbackModels\/(\d+)/, "Fallback model"],
  [/^\/canary\/percent/, "Share"],
  [/^\/canary\/version/, "Version"],
  [/^\/budget\/window/, "Window"],
  [/^\/agentId/, "Agent"],
  [/^\/webhookUrl/, "Webhook"],
  [/^\/monthlyLimitUsd/, "Monthly limit"],
];

export function keysOf(pointer: string): string[] {
  return pointer
    .split("/")
    .slice(1)
    .map((key) => key.replaceAll("~1", "/").replaceAll("~0", "~"));
}

/** `/output/rules/0/message` as "Rule 1, at message", and `/maxTokens` as "Max tokens". */
export function nameOfField(pointer: string): string {
  const [pattern, known] = NAMES.find(([pattern]) => pattern.test(pointer)) ?? [/^\/[^/]*/];
  const [head = "", index] = pattern.exec(pointer) ?? [];
  const words = head.slice(1).replace(/[A-Z]/g, (capital) => ` ${capital.toLowerCase()}`);
  const name = known ?? words.charAt(0).toUpperCase() + words.slice(1);
  const inside = keysOf(pointer.slice(head.length)).filter((key) => key !== "properties");
  return `${name}${index ? ` ${Number(index) + 1}` : ""}${inside.length > 0 ? `, at ${inside.join(" › ")}` : ""}`;
}

/** What an error finds wrong, each with the pointer to its field, which is "" if it has none. */
export function mistakesOf(error: unknown): Mistake[] {
  if (!(error instanceof PreambleError)) return [{ path: "", message: messageOf(error) }];
  const issues = error.details?.issues;
  return Array.isArray(issues) ? issues : [{ path: error.param ?? "", message: error.message }];
}

export function describeMistake({ path, message }: Mistake): string {
  const name = nameOfField(path);
  return message.startsWith(name) ? message : `${name}: ${message}`;
}

/** The error's message, with the name of each field in place of its JSON Pointer. */
export function describeError(error: unknown): string {
  // Each browser has its own words for this.
  if (error instanceof TypeError && /dynamically imported module|module script/.test(error.message))
    return "Part of the console did not load. Check the connection, and reload the page.";
  if (error instanceof PreambleError && error.code === "invalid_response")
    return "The answer was cut off, or did not come from Preamble.";
  const hasIssues = error instanceof PreambleError && error.details?.issues;
  return hasIssues ? mistakesOf(error).map(describeMistake).join(" ") : messageOf(error);
}

/** Whether a request may have done its work, although it failed. */
export function isUnanswered(error: unknown): boolean {
  const codes = ["network_error", "invalid_response", "stream_error"];
  return error instanceof PreambleError && codes.includes(error.code);
}

/** The server neither did nor refused the request, as far as the page can tell. */
export function hasNoOutcome(error: unknown): boolean {
  return isUnanswered(error) || (error instanceof PreambleError && error.status >= 500);
}

export const NO_ANSWER = "No answer came, so this may have taken effect.";

export function describeFailedWrite(error: unknown): string {
  return isUnanswered(error) ? `${describeError(error)} ${NO_ANSWER}` : describeError(error);
}

/** `describeError` for an error that a run or a report has kept, whose issues are already joined into one message. */
export function describeKeptError(code: string | null | undefined, message: string): string {
  if (code !== "validation_failed") return message;
  return message.replace(/(?<=^|[.?] )\/[^:]+(?=: )/g, nameOfField);
}
