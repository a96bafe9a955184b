import type { Break, Label, MovedLabel, Preamble, PromptVersion } from "../../client/index.ts";
import type { LabelRollback } from "../../contract/labels.ts";
import { PreambleError } from "../../core/errors.ts";
import { describeBreak } from "../../core/prompts/breaks.ts";
import { describeMove, describePosition } from "../../core/prompts/position.ts";
import { parseReference } from "../../core/prompts/reference.ts";
import { badInput } from "../../eval/bad-input.ts";
import { oneLine } from "../../eval/format/values.ts";
import { connect } from "../deployment.ts";
import type { DeploymentOptions } from "../options.ts";
import { EXIT, note, print, printJson, reportFailure } from "../output.ts";

interface MoveOptions extends DeploymentOptions {
  label: string;
  canary?: number;
  guard?: boolean;
  from?: number;
  ignoreVariable?: string[];
  ignore: boolean;
  force?: boolean;
  dryRun?: boolean;
}

const REFUSALS = new Set(["label_move_unsafe", "label_conflict", "precondition_failed"]);

export async function promote(reference: string, options: MoveOptions): Promise<void> {
  const { label, canary: percent, guard } = options;
  if (guard !== undefined && percent === undefined)
    throw badInput("A guard compares a canary with the main version. Add its share, as in --canary 10.");
  const client = await connect(options.url);
  const named = await client.prompts.resolve(reference);
  const { promptId, name } = named;
  const current = await findLabel(client, promptId, label);
  if (percent !== undefined && !current) {
    throw badInput(
      `A canary shares a label with another version, and "${name}@${label}" is not set. Promote one first.`,
    );
  }
  const version = isBare(reference, named)
    ? (current?.canary?.version ?? (await client.prompts.get(promptId)).version)
    : named.version;
  const position = percent === undefined ? { version } : { canary: { version, percent, guard } };
  const body = { ...position, ...safeguards(options, current) };
  await report(name, client.labels.set(promptId, label, body, { ifMatch: current?.etag }), options);
}

export async function rollback(
  reference: string,
  options: MoveOptions,
  isLabelGiven: boolean,
): Promise<void> {
  const client = await connect(options.url);
  const named = await client.prompts.resolve(reference);
  const { promptId, name } = named;
  const label = isBare(reference, named) ? options.label : parseReference(reference).label;
  if (label === undefined) {
    throw badInput(
      `A rollback goes back one position. To go to a version, run preamble promote ${reference}.`,
    );
  }
  if (isLabelGiven && label !== options.label)
    throw badInput(`"${reference}" and --label name two labels. Give one.`);
  const current = await client.labels.get(promptId, label);
  const body = safeguards(options, current);
  await report(name, client.labels.rollback(promptId, label, body, { ifMatch: current.etag }), options);
}

function isBare(reference: string, { name, promptId }: PromptVersion): boolean {
  return reference === name || reference === promptId;
}

async function findLabel(client: Preamble, promptId: string, label: string): Promise<Label | undefined> {
  return (await client.labels.list(promptId)).data.find(({ name }) => name === label);
}

function safeguards(options: MoveOptions, current: Label | undefined): LabelRollback {
  const { from, force, dryRun, ignore, ignoreVariable = [] } = options;
  const ignoreVariables = [...((ignore && current?.ignoreVariables) || []), ...ignoreVariable];
  return { expectedVersion: from ?? (current ? undefined : null), ignoreVariables, force, dryRun };
}

async function report(name: string, move: Promise<MovedLabel>, options: MoveOptions): Promise<void> {
  const moved = await move.catch((error: unknown) => reportRefusal(error, options));
  if (!moved) return;
  const { dryRun, force, json } = options;
  const wouldBeRefused = moved.breaks.length > 0 && !force;
  if (wouldBeRefused) process.exitCode = EXIT.gateFailed;
  if (json) return printJson(moved);
  for (const each of moved.breaks)
    note(`${wouldBeRefused ? "error" : "warning"}: ${oneLine(describeBreak(each))}`);
  const outcome = moved.changed ? describeMove(moved.previous, moved) : `already ${describePosition(moved)}`;
  print(oneLine(`${name}@${moved.name}: ${outcome}${dryRun ? " (dry run)" : ""}`));
}

/** Reports a refused move as a failed gate, and names the command-line flags that would allow it. */
function reportRefusal(error: unknown, { json }: MoveOptions): undefined {
  if (!(error instanceof PreambleError) || !REFUSALS.has(error.code)) throw error;
  process.exitCode = EXIT.gateFailed;
  const breaks: Break[] | undefined = Object(error.details).breaks;
  if (json || !breaks) {
    reportFailure(error, json);
    return;
  }
  const unknown = new Set(breaks.filter(({ kind }) => kind === "variable_unknown").map(({ name }) => name));
  const flags = [...unknown].map((name) => `--ignore-variable ${name}`).join(" ");
  note("error: The label was not moved, as recent callers would break.");
  for (const each of breaks) note(`  ${oneLine(describeBreak(each))}`);
  note(`Update the callers first, ${flags && `add ${flags}, `}or add --force.`);
}
