import { type Command, InvalidArgumentError, Option } from "commander";

export interface TargetOptions extends DeploymentOptions {
  prompts: string;
  agent?: string;
  live?: boolean;
}

export interface SyncOptions extends DeploymentOptions {
  prompts: string;
  dryRun?: boolean;
  force?: boolean;
}

export interface CheckOptions extends TargetOptions {
  model?: string;
  strict?: boolean;
  update?: boolean;
  lock?: string;
}

export interface CallOptions extends TargetOptions {
  var?: [name: string, value: string][];
  vars?: string;
  question?: string;
  input?: string[];
  model?: string;
  schema?: string;
  groundingDrop?: boolean;
  maxTokens?: number;
  window?: number;
}

export interface DeploymentOptions {
  /** True when the flag has no value. */
  url?: string | true;
  json?: boolean;
}

export function urlOption(): Option {
  return new Option(
    "--url [url]",
    "the deployment (default: PREAMBLE_URL, else the one that npm start runs)",
  );
}

export function dryRunOption(): Option {
  return new Option("--dry-run", "say what would happen, and change nothing");
}

export function promptsOption(): Option {
  return new Option("--prompts <dir>", "the folder of prompt files").default("prompts");
}

export function jsonOption(): Option {
  return new Option("--json", "print the result as JSON");
}

export function liveOption(): Option {
  return new Option("--live", "fail instead of using the simulator");
}

/** A prompt is named by `--prompt`, or as the first argument. */
export function withPrompt(command: Command): Command {
  return command
    .argument("[prompt]", "the same as --prompt")
    .option("-p, --prompt <ref>", "name, name@v2 or name@v2+a1b2c3d4; with --url also name@label");
}

export function promptOf(command: Command): string {
  const [reference, second] = [command.opts().prompt ?? [], command.args].flat();
  if (reference === undefined || second !== undefined)
    command.error("error: name one prompt, as in --prompt summarize@v1");
  return reference;
}

/** Where the prompt is, and the settings of a call to it. */
export function withCall(command: Command): Command {
  return command
    .addOption(promptsOption())
    .option("--url [url]", "use a deployment's prompts and provider (alone: PREAMBLE_URL)")
    .option("--agent <id>", "with --url, the agent to run as (default: the account's own)")
    .option("--var <name=value>", "a variable; repeat it for more", each(assignment))
    .option("--vars <file>", "variables, as a JSON object")
    .option("--question <text>", "the user's text, for a prompt that has no template")
    .addOption(new Option("--model <id>", "in place of the prompt's model").conflicts("url"))
    .option("--schema <file|vN>", "a schema file, or the version of this prompt whose output to use")
    .option("--no-grounding-drop", "keep a value that no quote proves, and only report it")
    .option("--max-tokens <n>", "the most tokens in an answer", wholeNumber)
    .option("--window <n>", "a smaller context window, in tokens", wholeNumber)
    .addOption(jsonOption());
}

export function inputOption(): Option {
  return new Option(
    "-i, --input <file>",
    "a text, PDF, Word or image file, or - for standard input; repeat it for more",
  ).argParser(each(String));
}

export function examples(...lines: string[]): string {
  return `\nExamples:\n${lines.map((line) => `  preamble ${line}`).join("\n")}`;
}

/** For an option that may be repeated. */
export function each<T>(parse: (text: string) => T): (text: string, earlier?: T[]) => T[] {
  return (text, earlier = []) => [...earlier, parse(text)];
}

export function wholeNumber(text: string): number {
  if (!/^0*[1-9]\d{0,14}$/.test(text)) throw new InvalidArgumentError("Expected a whole number, 1 or more.");
  return Number(text);
}

export function positiveNumber(text: string): number {
  const number = decimal(text);
  if (!(number > 0)) throw new InvalidArgumentError("Expected a number above 0, such as 1.5.");
  return number;
}

export function share(text: string): number {
  const number = text.endsWith("%") ? Number(`${decimal(text.slice(0, -1))}e-2`) : decimal(text);
  if (!(number <= 1))
    throw new InvalidArgumentError("Expected 0 to 1, such as 0.9, or a percentage, such as 90%.");
  return number;
}

function decimal(text: string): number {
  return /^\d*\.?\d+$/.test(text) ? Number(text) : Number.NaN;
}

function assignment(text: string): [string, string] {
  const at = text.indexOf("=");
  if (at < 1) throw new InvalidArgumentError("Expected name=value.");
  return [text.slice(0, at), text.slice(at + 1)];
}
