import { productionBundle } from "../../support/miniflare.ts";
import { percentile } from "./report.ts";
import { cpuMsToStart, rival } from "./workerd.ts";

/** In turn, and less the floor's time, which is workerd's own. */
export async function reportStartUp(rounds: number): Promise<string> {
  const bundles = [await rival("floor"), (await productionBundle()).modules, await rival("imports-only")];
  const samples = bundles.map((): number[] => []);
  for (let round = 0; round < rounds; round++) {
    for (const [index, modules] of bundles.entries()) samples[index].push(await cpuMsToStart(modules));
  }
  const [floor, ...others] = samples.map((times) => percentile(times));
  const [preamble, imports] = others.map((time) => time - floor);
  return (
    `Start-up CPU: Preamble ${preamble.toFixed(0)} ms, and Hono, zod-openapi and the SDK alone ` +
    `${imports.toFixed(0)} ms (${(preamble / imports).toFixed(2)}×).`
  );
}
