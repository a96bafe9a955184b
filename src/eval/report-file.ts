import { constants, createWriteStream } from "node:fs";
import { access, mkdir, rename, rm, stat } from "node:fs/promises";
import { dirname, extname } from "node:path";
import { pipeline } from "node:stream/promises";
import { z } from "zod";
import { badInput, fileError } from "./bad-input.ts";
import { toCsv } from "./format/csv.ts";
import { toJson } from "./format/json.ts";
import { toJunit } from "./format/junit.ts";
import { toMarkdown } from "./format/markdown.ts";
import { outline } from "./format/outline.ts";
import { type Comparison, EvalReport, type StreamedReport } from "./report.ts";
import { readJson } from "./text-file.ts";

type Format = (report: StreamedReport | Comparison) => AsyncIterable<string>;

async function* toMarkdownFile(report: StreamedReport | Comparison): AsyncGenerator<string> {
  yield toMarkdown(await outline(report));
}

const FORMATS = new Map<string, Format>([
  [".json", toJson],
  [".md", toMarkdownFile],
  [".csv", toCsv],
  [".xml", toJunit],
]);

function formatOf(path: string): Format {
  const format = FORMATS.get(extname(path).toLowerCase());
  if (!format)
    throw badInput(`Cannot tell the format of ${path}. End its name in .json, .md, .csv or .xml (JUnit).`);
  return format;
}

/** Finds what would stop `writeReport`, while nothing has been spent. */
export async function prepareReportFile(path: string): Promise<void> {
  formatOf(path);
  try {
    await mkdir(dirname(path), { recursive: true });
    await access(dirname(path), constants.W_OK);
    if ((await stat(path).catch(() => undefined))?.isDirectory()) throw new Error("it is a folder");
  } catch (error) {
    throw fileError("write", path, error);
  }
}

/** Replaces the file in one step, as it may be a committed baseline. */
export async function writeReport(path: string, report: StreamedReport | Comparison): Promise<void> {
  const partial = `${path}.${process.pid}.partial`;
  try {
    await pipeline(formatOf(path)(report), createWriteStream(partial));
    await rename(partial, path);
  } catch (error) {
    await rm(partial, { force: true });
    throw fileError("write", path, error);
  }
}

export async function readReport(path: string): Promise<EvalReport> {
  const { data, error } = EvalReport.safeParse(await readJson(path));
  if (!error) return data;
  const [fault] = z.prettifyError(error).replace(/\n\s+/g, " ").split("\n");
  throw badInput(
    `${path} is not a report of one eval (${fault}). Make one with preamble eval --out FILE.json.`,
  );
}
