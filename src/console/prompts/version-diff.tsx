import type { VNode } from "preact";
import type { PromptDefinition } from "../../core/prompts/definition.ts";
import { useAccess } from "../app/access.ts";
import { DiffView } from "../editor/diff-view.tsx";
import { json } from "../format.ts";
import { useQuery } from "../hooks/use-query.ts";
import { Card } from "../ui/card.tsx";
import { Disclosure } from "../ui/disclosure.tsx";
import { Loaded } from "../ui/loaded.tsx";
import { TextBlock } from "../ui/scroller.tsx";

/** Every part of a definition as text, by its title. */
function partsOf(definition: PromptDefinition = {}): Record<string, string> {
  const { system = "", messages = [], template = "", output, examples, tools, ...settings } = definition;
  return {
    System: system,
    Turns: messages.map(({ role, text }) => `<!-- ${role} -->\n${text}`).join("\n\n"),
    Template: template,
    Output: json(output),
    Examples: json(examples),
    Tools: json(tools),
    Settings: Object.entries(settings)
      .map(([name, value]) => `${name}: ${JSON.stringify(value)}`)
      .join("\n"),
  };
}

export function VersionDiff({
  promptId,
  from,
  to,
}: {
  promptId: string;
  from: number | undefined;
  to: number;
}): VNode {
  const { versions } = useAccess().client.prompts;
  const query = useQuery(
    (signal) =>
      Promise.all([
        from ? versions.get(promptId, from, { signal }) : undefined,
        versions.get(promptId, to, { signal }),
      ]),
    [promptId, from, to],
  );

  return (
    <Loaded query={query}>
      {([older, newer]) => {
        const before = partsOf(older?.definition);
        const parts = Object.entries(partsOf(newer.definition));
        const same = parts.filter(([title, text]) => text && text === before[title]);
        return (
          <div class="stack" key={`${older?.version} ${newer.version}`}>
            {parts
              .filter(([title, text]) => text !== before[title])
              .map(([title, text]) => (
                <Card
                  key={title}
                  title={title}
                  note={older && `v${older.version} → v${newer.version}`}
                  flush={Boolean(older)}
                >
                  {older ? (
                    <DiffView before={before[title] ?? ""} after={text} />
                  ) : (
                    <TextBlock label={`${title} text`} text={text} />
                  )}
                </Card>
              ))}
            {same.length > 0 && (
              <Card title="Unchanged" flush>
                {same.map(([title, text]) => (
                  <Disclosure key={title} summary={title}>
                    {() => <TextBlock label={`${title} text`} text={text} />}
                  </Disclosure>
                ))}
              </Card>
            )}
          </div>
        );
      }}
    </Loaded>
  );
}
