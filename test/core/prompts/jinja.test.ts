import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { PreambleError } from "../../../src/core/errors.ts";
import { occurrences } from "../../../src/core/prompts/jinja/search.ts";
import { compilePrompt } from "../../../src/core/prompts/prompt.ts";
import { plainText, render } from "../../../src/core/prompts/render.ts";
import reference from "./jinja-cases.json" with { type: "json" };
import { compile, failure, renderTemplate } from "./support.ts";

const jinja = (template, more = {}) => ({ syntax: "jinja", template, ...more });

async function renderWithKnown(template) {
  const prompt = await compilePrompt({ name: "a", version: 1, definition: jinja(template) });
  const values = Object.entries(reference.values).filter(([name]) => prompt.variables.includes(name));
  return plainText(render(prompt, Object.fromEntries(values)).template);
}

test.each(reference.cases)("%s renders as in Python's Jinja", async (template, expected) => {
  expect(await renderWithKnown(template)).toBe(expected);
});

test("what differs from Python's Jinja still renders as it did in stored versions", async () => {
  const template = '{{ true == 1 }} {{ 0.00001 }} {{ {"b": 1, "a": 2, "7": 3} | tojson }}';
  expect(await renderTemplate(jinja(template), {})).toBe('false 0.00001 {"7":3,"b":1,"a":2}');
});

test("a search finds what the platform's finds, for short needles and long", async () => {
  const text = (maxLength) =>
    fc.string({ unit: fc.constantFrom("a", "b", "a".repeat(20)), minLength: 1, maxLength });
  const agrees = (needle, parts) => {
    const hay = parts.map((part, index) => (index % 2 ? needle : part)).join("");
    expect([...occurrences(hay, needle)]).toEqual(
      [...hay.matchAll(new RegExp(needle, "g"))].map(({ index }) => index),
    );
  };
  await fc.assert(fc.property(text(8), fc.array(text(12)), agrees), { seed: 16, numRuns: 500 });
});

test("in, split and replace search a megabyte of repetitive text", async () => {
  const needle = `${"a".repeat(5000)}b${"a".repeat(5000)}`;
  const template =
    '{{ needle in hay }} {{ hay.split(needle) | length }} {{ hay | replace(needle, "") | length }}';
  const hay = "a".repeat(1_000_000);
  expect(await renderTemplate(jinja(template), { needle, hay })).toBe("false 1 1000000");
  expect(await renderTemplate(jinja(template), { needle, hay: hay + needle })).toBe("true 2 1000000");
});

test("values other than text print as JSON", async () => {
  const values = { a: [1, { b: "<é>", c: null }], t: true };
  expect(
    await renderTemplate(jinja('{{ a }} {{ t }} {{ a | join(";") }} {{ [t] | tojson(2) }}'), values),
  ).toBe('[1,{"b":"<é>","c":null}] true 1;{"b":"<é>","c":null} [\n  true\n]');
});

test.each([
  ["{{ b if a else c.d[e] }}", ["b", "a", "c", "e"], ["b", "a", "c", "e"]],
  ["{% for x in xs %}{{ x }}{{ loop.index }}{% endfor %}{{ x }}", ["xs", "x"], ["xs", "x"]],
  ['{{ a | default("") }}{{ b.c | default("") }}', ["a", "b"], ["b"]],
  ['{{ a | default("") }}{{ a }}', ["a"], ["a"]],
  ["{% if a is defined %}{{ a }}{% endif %}", ["a"], []],
  ["{% set a = a | default(1) %}{{ a }}", ["a"], []],
  ["{% if c %}{% set a = 1 %}{% else %}{% set a = 2 %}{% endif %}{{ a }}", ["c"], ["c"]],
  ["{% if c %}{% set a = 1 %}{% endif %}{{ a }}", ["c", "a"], ["c"]],
])("%s has the variables %j and requires %j", async (template, variables, requiredVariables) => {
  expect(await compile(jinja(template))).toMatchObject({ variables, requiredVariables });
});

test("the head runs through comments, raw text and fixed tags, and stops at a condition", async () => {
  const system =
    '{% set who = "me" %}a {# c #}{{ who }}\n{% raw %}{{b}}{% endraw %}\nc {% if x %}{{ who }}\n{% endif %}d';
  const prompt = await compile({ syntax: "jinja", system });
  expect(render(prompt, { x: true }).system).toMatchObject({ head: "a me\n{{b}}\n", rest: ["c me\nd"] });
  expect(render(prompt, { x: false }).system).toMatchObject({ head: "a me\n{{b}}\n", rest: ["c d"] });
});

test("one call's set is not seen by the next", async () => {
  const prompt = await compile(jinja("{% set n = 0 %}{{ x }}{% set n = n + 1 %}{{ n }}"));
  expect([1, 2].map(() => plainText(render(prompt, { x: "" }).template))).toEqual(["1", "1"]);
});

describe("on save", () => {
  test.each([
    ["{{ a | shout }}", 'unknown filter "shout"'],
    ["{% if a %}{% elif a is tall %}{% endif %}", 'unknown test "tall"'],
    ["{{ a.pop() }}", 'unknown method "pop"'],
    ['{{ a | replace("x") }}', "(old, new)"],
    ["{{ a | indent(size=2) }}", "wrong arguments"],
    ['{{ a | map("shout") }}', 'unknown filter "shout"'],
    ["{{ a | map(b) }}", "in quotes"],
    ["{{ a is eq }}", "not valid Jinja"],
    ["{% set a %}", "endset"],
    ['{{ a | selectattr("b", "tall") }}', "unknown test"],
    ['{{ a | selectattr("b", "eq") }}', "takes a value"],
    ["{% for i in range(9) %}{% endfor %}", "no functions"],
    ["{% macro m() %}{% endmacro %}", "not supported"],
    ['{% include "x" %}', '"includes"'],
    ["{% if a %}", "Add {% endif %}"],
    ["{% for a in b %}{% endif %}", "does not fit"],
    ["{% if a %}{% else if b %}{% endif %}", "elif"],
    ["{% raw %}", "Add {% endraw %}"],
    ["{{ a", "no closing }}"],
    ["{#id}", "no closing #}"],
    ['{{"a": 1}}', "{% raw %}"],
    ["{{ 1 < a < 3 }}", "a < b and b < c"],
    ["{% set a.b = 1 %}", "plain name"],
    ["{{ 1 / 0 }}", "every call"],
    ['{{ "\\ud800" }}', "surrogate"],
    [`{{ ${"(".repeat(900)}a }}`, "not valid Jinja"],
    [`{{ ${"a + ".repeat(2000)}a }}`, "parts"],
    ["{% if a %}".repeat(40), "nested"],
  ])("case %# is refused with its line", async (tag, cure) => {
    const error = await failure(compile(jinja(`One.\n${tag}`)));
    expect(error).toMatchObject({ code: "validation_failed", param: "/template", details: { line: 2 } });
    expect(error.message).toContain(cure);
  });

  test.each([
    "{{ mail | upper }}",
    "{{ (mail) }}",
    "{{ mail ~ '' }}",
    "{% set m = mail %}{{ m }}",
    "{% set m %}{% if true %}{{ mail }}{% endif %}{% endset %}{{ m }}",
    "{% if mail %}x{% endif %}",
    "{% for mail in all %}{{ mail }}{% endfor %}",
  ])("%s is refused for an untrusted variable", async (template) => {
    expect((await failure(compile(jinja(template, { untrusted: ["mail"] })))).message).toContain(
      "Write only {{ mail }}",
    );
  });
});

describe("on a call", () => {
  test.each([
    ["{{ user.nmae }}", "user.nmae is undefined"],
    ["{% if user.admin %}x{% endif %}", "user.admin is undefined"],
    ["{{ user.constructor }}", "undefined"],
    ["{{ tags.length }}", "undefined"],
    ['{{ "%d of %d" | format(n) }}', "more placeholders than values"],
    ['{{ "%d" | format(n, n) }}', "fewer placeholders than values"],
    ['{{ "%x" | format(n) }}', 'Cannot format "%x"'],
    ['{{ "%.2f" | format(name) }}', "Expected a number"],
    ['{{ "%999999999d" | format(n) }}', "steps"],
    ["{{ tags[9] }}", "tags[9] is undefined"],
    ["{{ empty | first }}", "undefined"],
    ['{{ rows | map(attribute="x") | join }}', 'Item 1 has no "x"'],
    ["{{ nothing }}", "null"],
    ['{{ "a" ~ nothing }}', "null"],
    ["{% for c in name %}{% endfor %}", "Expected a list"],
    ["{{ name > 1 }}", "Cannot order"],
    ["{{ name + 1 }}", "Expected a string"],
    ["{{ name | int }}", "as a number"],
  ])("%s fails, and names its line", async (tag, problem) => {
    const error = await failure(renderWithKnown(`One.\n${tag}`));
    expect(error).toMatchObject({ code: "prompt_render_failed", details: { field: "template", line: 2 } });
    expect(error.message).toContain(problem);
  });

  const xs = Array.from({ length: 2000 }, (_, index) => index);
  const doubling = (step) => `{% set a = x %}${`{% set a = ${step} %}`.repeat(60)}`;
  test.each([
    [
      "empty loops",
      "{% for a in x %}{% for b in x %}{% for c in x %}{% endfor %}{% endfor %}{% endfor %}",
      xs,
    ],
    ["searches", "{% for a in x %}{{ -1 in x }}{% endfor %}", xs],
    ["a doubled string", doubling("a ~ a"), "ab"],
    ["a doubled list", doubling("a + a"), [1]],
    ["printing a list nested in itself", `${doubling("[a, a]")}{{ a }}`, 1],
    ["comparing such a list", `${doubling("[a, a]")}{{ a == a }}`, 1],
    ["indent", "{{ x | indent(2000000000, true) }}", "a"],
    ["repetition", "{{ x * 2000000000 }}", "a"],
    ["replace", '{{ x | replace("a", x) }}', "a".repeat(100_000)],
    ["join", '{{ x | join("-" * 1000000) }}', xs],
    ["split", '{{ x.split("a") | length }}', "a".repeat(2_000_000)],
  ])("work is bounded for %s", async (_, template, x) => {
    const error = await failure(renderTemplate(jinja(template), { x }));
    expect(error).toMatchObject({ code: "prompt_render_failed", message: expect.stringContaining("steps") });
  });

  test("a table of 20,000 rows is within the bound", async () => {
    const rows = Array.from({ length: 20_000 }, (_, id) => ({ id, name: "n" }));
    const text = await renderTemplate(
      jinja("{% for r in rows %}{{ r.id }}: {{ r.name | upper }}\n{% endfor %}"),
      { rows },
    );
    expect(text).toBe(rows.map(({ id }) => `${id}: N\n`).join(""));
  });
});

test("any run of Jinja's parts renders or fails with a PreambleError", async () => {
  const words =
    `n name tags user nothing 1 -1 "a" ( ) [ ] { } . , : | = + - * ~ == in is not if else for set endif endfor raw
    default join sort first indent truncate round tojson defined items }} {{ %} {% {# #}`.split(/\s+/);
  const code = fc.array(fc.constantFrom(...words), { maxLength: 6 }).map((parts) => parts.join(" "));
  const tags = fc.tuple(
    fc.constantFrom(
      "{{ @ }}",
      "{{ tags | @ }}",
      "{% @ %}",
      "{% set a = @ %}",
      "{% for a in @ %}{% endfor %}",
    ),
    code,
  );
  await fc.assert(
    fc.asyncProperty(tags, async ([shape, inner]) => {
      const result = await renderWithKnown(`x${shape.replace("@", inner)}`).catch((error) => error);
      if (!(result instanceof PreambleError)) expect(result).toMatch(/^x/);
    }),
    { seed: 1, numRuns: 2000 },
  );
});
