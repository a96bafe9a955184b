import assert from "node:assert/strict";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { preamble } from "../../cli/preamble.ts";
import { type Job, newText, times } from "./job.ts";
import { withRuns } from "./routes.ts";

function command(line: string, { cwd, url, key }) {
  return async () => {
    const { status, stderr } = await preamble(line.split(" "), {
      cwd,
      env: { PREAMBLE_URL: url, PREAMBLE_API_KEY: key },
    });
    assert.equal(status, 0, stderr);
  };
}

export const COMMANDS: Job[] = [
  {
    title: "`preamble convert`",
    usual: 100,
    unit: "prompts",
    prepare(size, place) {
      const prompts = times(size, (index) => ({
        name: `prompt-${index}`,
        version: 1,
        type: "chat",
        prompt: [
          { role: "system", content: newText(3000) },
          { role: "user", content: "Answer {{question}}" },
        ],
      }));
      writeFileSync(join(place.cwd, "langfuse.json"), JSON.stringify(prompts));
      return command("convert langfuse.json --prompts prompts", place);
    },
  },
  {
    title: "`preamble batch --dry-run`",
    usual: 100,
    unit: "documents",
    prepare(size, place) {
      for (const folder of ["prompts", "inbox"]) mkdirSync(join(place.cwd, folder));
      writeFileSync(
        join(place.cwd, "prompts/review@v1.md"),
        "You review contracts.\n\n<!-- user -->\nWho signed?",
      );
      times(size, (index) => writeFileSync(join(place.cwd, `inbox/${index}.txt`), newText(40_000)));
      return command("batch review inbox --out out.jsonl --dry-run", place);
    },
  },
  {
    title: "`preamble cases add`, of a fifth of the runs",
    usual: 50,
    unit: "runs",
    async prepare(size, place) {
      await withRuns(size, place);
      return command("cases add --prompt triage --score right --limit 100 --to cases.json", place);
    },
  },
];
