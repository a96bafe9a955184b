import type { Command } from "commander";
import type { AuditEntry } from "../client/index.ts";
import { type DeploymentOptions, examples, jsonOption, urlOption, wholeNumber } from "./options.ts";
import { print, printJson } from "./output.ts";

interface AuditOptions extends DeploymentOptions {
  action?: string;
  key?: string;
  limit: number;
}

export function addAudit(program: Command): void {
  program
    .command("audit")
    .description("Show which key changed what, and when. Newest first.")
    .argument("[name]", "only this prompt, under any name that it had, or an agent or key of this name")
    .option("--action <action>", "such as label, prompt.update or key")
    .option("--key <id>", "only changes by this key (the admin key is admin)")
    .option("--limit <n>", "the most entries", wholeNumber, 50)
    .addOption(urlOption())
    .addOption(jsonOption())
    .addHelpText("after", examples("audit summarize --action label"))
    .action(showAudit);
}

async function showAudit(name: string | undefined, options: AuditOptions): Promise<void> {
  const { action, key: keyId, limit } = options;
  const { columns } = await import("../eval/format/terminal.ts");
  const client = await (await import("./deployment.ts")).connect(options.url);
  const [prompt] = name === undefined ? [] : (await client.prompts.list({ name, userId: "" })).data;
  const subject = prompt ? { subjectId: prompt.id } : { name };
  const entries: AuditEntry[] = [];
  for await (const entry of client.audit.list({ ...subject, action, keyId, limit: Math.min(limit, 200) })) {
    if (entries.push(entry) === limit) break;
  }
  if (options.json) return printJson({ entries });
  const rows = entries.map((entry) => [
    entry.createdAt.slice(0, 19).replace("T", " "),
    entry.userId === null ? entry.keyName : `${entry.keyName} for ${entry.userId}`,
    entry.action,
    entry.summary,
  ]);
  print(columns([["When (UTC)", "Key", "Action", "Change"], ...rows]));
}
