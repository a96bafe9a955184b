import { type Command, Option } from "commander";
import type { Floor } from "../../eval/gates.ts";
import { type CallOptions, each, liveOption, positiveNumber, share, wholeNumber } from "../options.ts";

/** What `eval` and `compare` share. */
export interface MeasureOptions extends CallOptions {
  dataset?: string;
  limit?: number;
  repeat?: number;
  concurrency?: number;
  maxCost?: number;
  batch?: boolean;
  fresh?: boolean;
  out?: string[];
  maxDrop?: number;
  judgeModel?: string;
}

export interface CompareOptions extends MeasureOptions {
  baselineModel?: string;
  candidateModel?: string;
}

export interface EvalOptions extends MeasureOptions {
  minFieldAccuracy?: Floor[];
  maxMeanAttempts?: number;
  baseline?: string;
}

export function withMeasure(command: Command): Command {
  return command
    .optionsGroup("The run:")
    .option("-d, --dataset <file>", "the golden set (default: golden/NAME.json, .jsonl, .csv or .xlsx)")
    .option("--limit <n>", "run only the first n cases", wholeNumber)
    .option("--repeat <n>", "run each case n times", wholeNumber)
    .option("--concurrency <n>", "calls at once (default: 4, or 10000 with --batch)", wholeNumber)
    .option("--max-cost <usd>", "stop before the run costs more than this", positiveNumber)
    .addOption(
      new Option("--batch", "use Message Batches: half the price, and up to a day's wait").conflicts("url"),
    )
    .addOption(new Option("--judge-model <id>", "the model that judges rubrics").conflicts("url"))
    .option("--fresh", "do not resume an interrupted run")
    .addOption(liveOption())
    .option(
      "-o, --out <file>",
      "write the report as .json, .md, .csv or .xml (JUnit); repeat it for more",
      each(String),
    );
}

export function floor(text: string): Floor {
  const at = text.lastIndexOf("=");
  return { field: at < 0 ? undefined : text.slice(0, at), least: share(text.slice(at + 1)) };
}
