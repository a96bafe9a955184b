import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Template } from "@huggingface/jinja";
import { afterAll, expect } from "vitest";
import { byDotprompt, converted } from "../support/converted.ts";
import { mutateValue, ODD_TEXTS, repeatedly, spoilt, toJson, words } from "./mutate.ts";
import { fuzz, refused } from "./parser.ts";
import { OUTPUTS, SAMPLES } from "./samples.ts";

const folder = mkdtempSync(join(tmpdir(), "preamble-convert-"));
afterAll(() => rmSync(folder, { recursive: true }));

/** `convert` reports bad input as a remark, so here even an error of our own is a fault. */
function convert(fileName, text) {
  writeFileSync(join(folder, fileName), text);
  return converted(join(folder, fileName)).catch((cause) =>
    Promise.reject(new Error("It threw.", { cause })),
  );
}

const { schema } = OUTPUTS[0];
const [inputSchema] = SAMPLES.inputSchema;
const asJson = (settings) => settings;
const withBody = (body) => (settings) => `---\n${settings}\n---\n${body}`;

/** A file's name, its settings, and how they make its text. */
const SOURCES = [
  [
    "langfuse.json",
    {
      name: "team/critic",
      version: 3,
      type: "chat",
      prompt: [
        { role: "system", content: "Be {{tone}}." },
        { type: "placeholder", name: "past" },
        { role: "user", content: '{"film": {{film-name}}}' },
      ],
      config: { model: "claude-haiku-4-5", max_tokens: 50, response_format: { json_schema: { schema } } },
      labels: ["production"],
      tags: ["films"],
      commitMessage: "Shorter",
    },
    asJson,
  ],
  [
    "body.json",
    {
      system: [{ type: "text", text: "Be brief." }],
      messages: [
        { role: "user", content: "2+2?" },
        { role: "assistant", content: "4" },
        { role: "user", content: [{ type: "text", text: "{{question}}" }] },
      ],
      tools: [{ name: "find", description: "Finds.", input_schema: inputSchema }],
      output_config: { effort: "low" },
    },
    asJson,
  ],
  [
    "a.prompt",
    {
      name: "orders",
      variant: "short",
      config: { maxOutputTokens: 300 },
      input: { schema: { "who?": "string", "orders(array)": { id: "integer" } }, default: { who: "you" } },
      output: { format: "json", schema: { title: "string, a title", "kind?(enum)": ["a", "b"] } },
    },
    withBody(
      '{{role "system"}}\n{{! note }}\nHelp {{who}}.\n{{role "user"}}\n{{#each orders as |o n|}}{{n}} {{o.id}}{{else}}none{{/each}} {{json orders indent=2}}',
    ),
  ],
  [
    "a.prompty",
    {
      model: { id: "claude-haiku-4-5", options: { maxOutputTokens: 60 } },
      inputs: [{ name: "who", kind: "string", default: "Ann" }],
      outputs: [{ name: "scores", kind: "array", items: { kind: "float" } }],
    },
    withBody(
      "system:\nHelp {{who}}.{% if note %} {{note}}{% endif %}\n{% for m in past %}\n{{m.role}}:\n{{m.content}}\n{% endfor %}\nuser:\n{{q}}\n",
    ),
  ],
  [
    "a.yaml",
    { execution_settings: { default: { max_tokens: 60 } }, variables: [{ name: "q", default: "Why?" }] },
    (settings) =>
      `template: |\n  <message role="system">A &amp; B</message>\n  <message role="user">{{$q}} {{ "}}" }}</message>\n` +
      `input_variables: ${settings.replace(/^.*"variables":(.*)}$/, "$1")}\nexecution_settings: ${settings}\n`,
  ],
];
const PIECES = [
  ...words(
    "{{ }} {{# {{/ {{~ {{else}} {{^ {{* {{> @ ../ this {% %} {# #} $ \" ' \\ : - \n &a *a [ { } ] &#0; &#xD800;",
  ),
  ...["---\n", "\nuser:\n", "\nassistant:\n", "</message>", "\n<!-- user -->\n", ...ODD_TEXTS],
];

for (const [fileName, settings, toText] of SOURCES) {
  fuzz(
    `a spoilt ${fileName} becomes a file that loads, or an error on one of its lines`,
    80,
    (roll) =>
      roll.chance(0.5)
        ? toText(toJson(repeatedly(roll, 2, settings, mutateValue)))
        : spoilt(roll, toText(JSON.stringify(settings)), PIECES),
    async (text) => {
      const { file, remarks } = await convert(fileName, text);
      const lastLine = text.split(/\r\n?|\n/).length;
      const isInFile = (remark) =>
        Number.parseInt(remark, 10) >= 1 && Number.parseInt(remark, 10) <= lastLine;
      expect(remarks.filter((remark) => !isInFile(remark))).toEqual([]);
      expect(remarks.join("\n")).not.toMatch(/\[object |call stack|is not a function|Cannot read prop/);
      expect(remarks.some((remark) => /^\d+ error /.test(remark))).toBe(file === undefined);
      if (!file) throw refused();
    },
  );
}

// The reference lists what prints differently: null, lists and objects. So only strings and numbers are printed.
const INPUTS = [
  {
    name: "Ann",
    count: 2,
    tags: ["x", ""],
    user: { name: "Bo", count: 0, home: { city: "Oslo" }, tags: ["z"] },
    orders: [{ name: "pen", count: 1, tags: ["a", "b"], home: { city: "Rome" } }, { count: 0 }],
  },
  { name: "", count: 0, tags: [], user: { name: "Cy" }, orders: [] },
];
const TEXTS = [
  ...words('a { } % # - " \\ , \n \n\n'),
  " ",
  "  ",
  "\\{{name}} ;",
  "{{! note }}",
  "{{!-- #} --}}",
];

/** `scope` has the paths to values, lists and objects that make sense at this place in the template. */
function handlebars(roll, depth, scope) {
  const tag = (code) => `{{${roll.chance(0.1) ? "~" : ""}${code}${roll.chance(0.1) ? "~" : ""}}}`;
  const inner = (within = scope) => handlebars(roll, depth - 1, within);
  const block = (helper, rest, within) =>
    tag(`#${helper} ${rest}`) +
    inner(within) +
    (roll.chance(0.4) ? tag("else") + inner() : "") +
    tag(`/${helper}`);
  const anyPath = () => roll.pick([...scope.values, ...scope.lists, ...scope.objects]);
  const outer = (paths) => paths.map((path) => (/^(@|p\d|n\d)/.test(path) ? path : `../${path}`));
  // No block re-enters a value that it is already in: Handlebars then counts one level fewer for `../`.
  const inside = ({ values, lists = [] }) => ({
    values: [...values, ...values, "@root.name", ...outer(scope.values)],
    lists,
    objects: [],
  });
  const fieldsOf = (prefix) => ({
    values: words("name count home.city tags.length").map((key) => prefix + key),
    lists: [`${prefix}tags`],
  });

  function loop() {
    const list = roll.pick(scope.lists);
    const [item, index] = roll.chance(0.3) ? [`p${depth}`, `n${depth}`] : ["this", "@index"];
    const paths = list.endsWith("tags") ? { values: [item] } : fieldsOf(roll.pick(["", `${item}.`]));
    const within = inside({ ...paths, values: [...paths.values, index, "@first", "@last"] });
    return block("each", item === "this" ? list : `${list} as |${item} ${index}|`, within);
  }
  // Handlebars adds up two numbers that are printed side by side, so text follows each value.
  const print = () => `${tag(roll.pick(scope.values))}${roll.pick([" ;", " }", ";"])}`;
  const leaves = [() => roll.pick(TEXTS), () => roll.pick(TEXTS), print];
  const blocks = [
    () => block(roll.pick(["if", "unless"]), anyPath()),
    () =>
      block(
        roll.pick(["ifEquals", "unlessEquals"]),
        `${roll.pick(scope.values)} ${roll.pick(['"Ann"', '""', 0, 2])}`,
      ),
    ...(scope.objects.length > 0
      ? [() => block("with", roll.pick(scope.objects), inside(fieldsOf("")))]
      : []),
    ...(scope.lists.length > 0 ? [loop] : []),
  ];
  return roll.times(1, 3, () => roll.oneOf(...leaves, ...(depth > 0 ? blocks : []))).join("");
}

fuzz(
  "a converted Dotprompt template renders as its own library renders it",
  200,
  (roll) =>
    `Go ${handlebars(roll, 2, {
      values: words("name count user.name user.count user.home.city tags.length tags.[0] orders.[0].name"),
      lists: words("tags orders user.tags"),
      objects: words("user orders.[1]"),
    })} now`,
  async (source) => {
    const { file, turns } = await convert("a.prompt", source);
    if (!file) throw refused();
    for (const input of INPUTS)
      expect(await turns(input).catch(String)).toEqual(await byDotprompt(source, input));
    const head = `---\n${JSON.stringify({ input: { default: INPUTS[0] } })}\n---\n`;
    const withDefaults = await convert("a.prompt", head + source);
    expect(await withDefaults.turns({}).catch(String)).toEqual(await byDotprompt(source, INPUTS[0]));
  },
);

const PROMPTY_PIECES = [
  "{{ name }}",
  "{{name | upper}}",
  "{{- user.count -}}",
  "{{ user.name }}",
  "{{ tags[0] }}",
  "{{ count + 1 }}",
  '{{ name ~ "name" }}',
  "{{ user.tags | length }}",
  "{% if name %}a{% endif %}",
  "{% if not user.name %}b{% else %}c{% endif %}",
  "{% if name is defined %}d{% endif %}",
  '{% if count > 1 and name == "Ann" %}e{% endif %}',
  "{% for tag in tags %}{{ tag }};{% endfor %}",
  "{% for name in user.tags %}{{ name }};{% endfor %}",
  "{% set count = count + 1 %}{{ count }}",
];

fuzz(
  "a converted Prompty template renders with its defaults as Jinja does with those values",
  150,
  (roll) => `Go ${roll.times(1, 3, () => roll.pick(PROMPTY_PIECES)).join(" ")} now`,
  async (body) => {
    const [values] = INPUTS;
    const inputs = Object.entries(values).map(([name, value]) => ({ name, default: value }));
    const { turns } = await convert("a.prompty", `---\n${JSON.stringify({ inputs })}\n---\nuser:\n${body}`);
    expect(await turns({}).catch(String)).toEqual([`user: ${new Template(body).render(values)}`]);
  },
);
