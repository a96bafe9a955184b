import type { Command } from "commander";
import type { Preview } from "../../core/result/result.ts";
import { type CallOptions, examples, inputOption, promptOf, withCall, withPrompt } from "../options.ts";
import { note, print, printJson } from "../output.ts";

interface RenderOptions extends CallOptions {
  request?: boolean;
}

export function addRender(program: Command): void {
  const command = program
    .command("render")
    .description("Show a prompt's reference and text. Calls no model.");
  withCall(withPrompt(command).addOption(inputOption()))
    .option(
      "--request",
      "show the whole request, with its budget and cache markers (implied by --input and --question)",
    )
    .addHelpText(
      "after",
      examples(
        "render --prompt summarize@v1 --var max_words=60",
        "render --prompt extract_contract --input contract.txt",
      ),
    )
    .action((_, options: RenderOptions) => render(promptOf(command), options));
}

async function render(reference: string, options: RenderOptions): Promise<void> {
  const { openTarget } = await import("./open-target.ts");
  const { buildCall } = await import("./build-call.ts");
  const { renderToText } = await import("../../library/registry/text.ts");
  const target = await openTarget(options);
  const call = await buildCall(target, reference, options);
  if (options.request || call.documents || call.question !== undefined) {
    const preview = await target.preview(call);
    return options.json ? printJson(preview) : printRequest(preview);
  }
  const rendered = renderToText(call.prompt, call.variables ?? {});
  return options.json ? printJson(rendered) : print(`${rendered.ref}\n\n${rendered.text}`);
}

function printRequest({
  promptRef,
  model,
  prefixSignature,
  request,
  budget,
  cache,
  warnings,
}: Preview): void {
  const parts = [
    ...(request.tools ?? []).map((tool) => `[tool]\n${JSON.stringify(tool)}`),
    ...(request.system ?? []).map(({ text }) => `[system]\n${text}`),
    ...request.messages.flatMap(({ role, content }) =>
      content.map((block) => `[${role}]\n${block.type === "text" ? block.text : JSON.stringify(block)}`),
    ),
    ...(request.output_config?.format
      ? [`[output format]\n${JSON.stringify(request.output_config.format.schema)}`]
      : []),
  ];
  print([`${promptRef} on ${model}, signature ${prefixSignature}`, ...parts].join("\n\n"));
  note([budget.summary, ...budget.lines].join("\n  "));
  for (const { name, ttl, reason } of cache.markers) note(`cache marker after ${name}, ${ttl}: ${reason}`);
  for (const { message } of warnings) note(`warning: ${message}`);
}
