import pMap from "p-map";
import { checkPrompt, type Finding } from "../../core/check/check.ts";
import { dayOf } from "../../core/lib/days.ts";
import { type Catalog, DEFAULT_MODEL, findModel } from "../../core/models/catalog.ts";
import type { FilePrompt } from "../../library/registry/registry.ts";
import { CONCURRENCY, connect } from "../deployment.ts";
import { versionName } from "../folder.ts";
import type { CheckOptions } from "../options.ts";
import { type Problem, problemIn } from "./problem.ts";
import { readTraffic, type Traffic, withMonthlyCost } from "./traffic.ts";

/**
 * A pushed version cannot be edited, so its fault is fixed by the next one. Only a version that is
 * the newest, is named in the arguments or has a label can fail the check. Another's errors are notes.
 */
export async function findProblems(
  files: FilePrompt[],
  names: string[],
  catalog: Catalog,
  options: CheckOptions,
  failures: Map<FilePrompt, Finding>,
): Promise<Problem[]> {
  const newest = new Map(files.map(({ name, version }) => [name, version]));
  const traffic = await trafficOf([...newest.keys()], options);
  const today = dayOf(Date.now());
  const problems: Problem[] = [];
  for (const file of files) {
    const known = traffic.get(file.name);
    const model = findModel(
      options.model ?? file.definition.model ?? known?.agent.model ?? DEFAULT_MODEL,
      catalog,
    );
    const findings = await checkPrompt(file, { model, agentInstructions: known?.agent.instructions, today });
    // A failure to build the request is usually already among the findings, with a better message.
    const failure = failures.get(file);
    if (failure && !findings.some(({ path }) => path === failure.path)) findings.unshift(failure);
    const found = findings.map((finding) => problemIn(file, finding));
    const latest = newest.get(file.name);
    if (
      file.version === latest ||
      names.includes(versionName(file)) ||
      known?.labelled.includes(file.version)
    ) {
      problems.push(...found.map((problem) => (known ? withMonthlyCost(problem, known) : problem)));
    } else {
      const errors = found.filter(({ severity }) => severity === "error");
      problems.push(...errors.map((problem) => superseded(problem, latest)));
    }
  }
  return problems;
}

function superseded(problem: Problem, by: number | undefined): Problem {
  return { ...problem, severity: "note", message: `Superseded by v${by}. ${problem.message}` };
}

async function trafficOf(names: string[], { url, agent }: CheckOptions): Promise<Map<string, Traffic>> {
  if (url === undefined) return new Map();
  const client = await connect(url);
  const read = async (name: string): Promise<[string, Traffic]> => [
    name,
    await readTraffic(client, name, agent),
  ];
  return new Map(await pMap(names, read, { concurrency: CONCURRENCY }));
}
