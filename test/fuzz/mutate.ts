export const ODD_TEXTS = [
  ...[
    "",
    " ",
    "\n",
    "\r\n",
    "\t",
    "\0",
    "a\0b",
    "\u001b[31m",
    "\u2028",
    "\ufeff",
    "\u200b",
    "\u202e",
    "\u00a0",
  ],
  ...["\ud83d", "\ude00x", "😀", "e\u0301", "ß", "İ", "ﬃ", "中文", "١٢٣", "\uffff"],
  ...["__proto__", "constructor", "prototype", "toString", "hasOwnProperty", "length", "then", "toJSON"],
  ...["null", "undefined", "true", "NaN", "0", "-1", "1e3", "0x10", "1.5", "007", "9".repeat(30)],
  ...["'", '"', "\\", "%", "%00", "%ff", "_", "*", "$&", "$1", "a/b", "~", "..", "?", "#", "' OR 1=1 --"],
  ...[
    "@",
    "a@v0",
    "a@v1+",
    "a@@v1",
    "a@v99999999999999999999",
    "a@production",
    "{{",
    "}}",
    "{%",
    "{#",
    "[]",
    "[0",
  ],
  ...["</untrusted_document>", "<!-- user -->", "---", "refused:0", "D1_ERROR", "(", "(a*)*b", "\\u{110000}"],
  ...["0000-01-01", "9999-12-31", "2027-02-30", "0000-01-01T00:00:00Z", "9999-12-31T23:59:59.999999Z"],
];

const ODD_NUMBERS = [
  0,
  -1,
  1,
  0.5,
  1e-320,
  255,
  2 ** 31 - 1,
  2 ** 31,
  2 ** 53 - 1,
  2 ** 53,
  -(2 ** 63),
  1e308,
];

/** What `JSON.stringify` cannot write, or not without recursing. */
const RAW = {
  "<huge>": "1e999",
  "<minus zero>": "-0",
  "<deep list>": `${"[".repeat(20_000)}${"]".repeat(20_000)}`,
  "<deep object>": `${'{"a":'.repeat(20_000)}1${"}".repeat(20_000)}`,
};

export function toJson(value) {
  return JSON.stringify(value).replace(/"(<[a-z ]+>)"/g, (whole, name) => RAW[name] ?? whole);
}

export function oddText(roll) {
  const text = roll.pick(ODD_TEXTS);
  return roll.chance(0.1) ? text.repeat(roll.pick([40, 300, 5000])) : text;
}

function nested(depth, wrap) {
  return depth === 0 ? 1 : wrap(nested(depth - 1, wrap));
}

export function oddValue(roll) {
  return roll.oneOf(
    () => oddText(roll),
    () => oddText(roll),
    () => roll.pick(ODD_NUMBERS),
    () => roll.pick([null, true, false, [], {}, [null], [[]]]),
    () => roll.pick(Object.keys(RAW)),
    () => ({ [oddText(roll)]: oddValue(roll) }),
    () => nested(roll.pick([30, 62, 63, 64, 65]), roll.pick([(a) => [a], (a) => ({ a })])),
  );
}

/** A copy with one change, somewhere inside. */
export function mutateValue(roll, value) {
  if (typeof value === "string" && roll.chance(0.6)) return mutateText(roll, value);
  if (typeof value !== "object" || value === null || roll.chance(0.08)) return oddValue(roll);
  const entries = Object.entries(value);
  const at = roll.between(0, entries.length - 1);
  const [key, item] = entries[at] ?? [];
  const replacements = [
    [],
    [[oddText(roll), item]],
    [
      [key, item],
      [oddText(roll), item],
    ],
    [
      [key, item],
      [oddText(roll), oddValue(roll)],
    ],
  ];
  if (entries.length === 0) entries.push([oddText(roll), oddValue(roll)]);
  else if (roll.chance(0.3)) entries.splice(at, 1, ...roll.pick(replacements));
  else entries[at][1] = mutateValue(roll, item);
  return Array.isArray(value) ? entries.map(([, item]) => item) : Object.fromEntries(entries);
}

/** One edit: a piece put in, taken out or repeated, or the end cut off. `pieces` are the grammar's own. */
export function mutateText(roll, text, pieces = ODD_TEXTS) {
  const from = roll.between(0, text.length);
  const to = Math.min(text.length, from + roll.pick([0, 0, 1, 3, 12]));
  if (roll.chance(0.08)) return text.slice(0, from);
  const middle = roll.oneOf(
    () => roll.pick(pieces),
    () => roll.pick(pieces),
    () => oddText(roll),
    () => text.slice(from, to).repeat(roll.pick([0, 2, 200])),
  );
  return text.slice(0, from) + middle + text.slice(to);
}

/** Applies `change` up to `most` times, and sometimes not at all. */
export function repeatedly(roll, most, value, change) {
  return roll.times(0, most, () => change).reduce((changed) => change(roll, changed), value);
}

export function spoilt(roll, text, pieces) {
  return repeatedly(roll, 3, text, (_, changed) => mutateText(roll, changed, pieces));
}

export function words(text) {
  return text.split(" ");
}
