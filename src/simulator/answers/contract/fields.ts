import { autoRenewal, contractKind, governingLaw, parties, risk, title } from "./clauses.ts";
import { agreementDate, endDate, startDate } from "./dates.ts";
import { inMinorUnits, mainAmount } from "./money.ts";
import {
  inDays,
  initialTerm,
  type Period,
  renewalNotice,
  renewalTerm,
  terminationNotice,
} from "./periods.ts";
import type { Found } from "./search.ts";

export type Scalar = string | number | boolean;

export interface Field {
  /** In lower-case words. */
  name: string;
  description: string;
  wantsNumber: boolean;
}

type Reader = (text: string, field: Field) => Found<Scalar>[] | Found<Scalar> | undefined;

function part<Value>(
  found: Found<Value> | undefined,
  pick: (value: Value) => Scalar,
): Found<Scalar> | undefined {
  return found && { value: pick(found.value), quote: found.quote };
}

function period(find: (text: string) => Found<Period> | undefined): Reader {
  return (text, { name, wantsNumber }) =>
    part(find(text), (value) => {
      if (!wantsNumber) return `${value.count} ${value.unit}${value.count === 1 ? "" : "s"}`;
      const unit = (["month", "year"] as const).find((word) => name.includes(word)) ?? "day";
      return Math.round(inDays(value) / inDays({ count: 1, unit }));
    });
}

const amount: Reader = (text, { name, description, wantsNumber }) =>
  part(mainAmount(text), (money) => {
    if (!wantsNumber) return `${money.currency} ${money.amount}`;
    return /\b(minor|cents|smallest)\b/i.test(`${name} ${description}`) ? inMinorUnits(money) : money.amount;
  });

/** The first row whose words fit a field reads it, so the narrower rows come first. */
const READERS: [RegExp, Reader][] = [
  [
    /risk (rationale|reason|explanation|notes?)|^rationale$/,
    (text) => part(risk(text), (value) => value.rationale),
  ],
  [/\brisk\b/, (text) => part(risk(text), (value) => value.level)],
  [/notice.*renew|renew.*notice/, period(renewalNotice)],
  [/\bnotice\b(?! address)/, period(terminationNotice)],
  [/renewal (term|period|days|months|years)/, period(renewalTerm)],
  [/auto\w* ?renew|\brenews\b/, autoRenewal],
  [/\b(end|ends|expir\w+|termination date)\b/, endDate],
  [/\b(start|starts|effective|commence\w*|takes effect)\b/, startDate],
  [/(agreement|contract|signing|signature|execution) date|\bsigned (on|at|date)|^date$/, agreementDate],
  [/^(initial )?term( (length|days|months|years))?$|\bduration\b/, period(initialTerm)],
  [/\bcurrency\b/, (text) => part(mainAmount(text), (money) => money.currency)],
  [/\b(amount|price|fee|total|(contract|annual) value)\b|^value (minor|cents)/, amount],
  [/\b(law|jurisdiction)\b/, governingLaw],
  [/\bparty (b|2|two)\b|second party|counterparty/, (text) => parties(text)[1]],
  [/\bparty (a|1|one)\b|first party/, (text) => parties(text)[0]],
  [/^(the )?(contracting )?parties( name)?$|^party names?$|names of the parties/, parties],
  [/(contract|agreement|document) (type|kind)/, contractKind],
  [/\btitle\b|(contract|agreement|document) name/, title],
];

/** What the first document with an answer says about a field. More than one finding makes a list. */
export function readField(field: Field, documents: string[]): Found<Scalar>[] {
  // Past its first clause, a description tends to speak of other fields.
  const lead = field.description.toLowerCase().split(/[.,;:(]/, 1)[0] ?? "";
  const reader = [field.name, lead].flatMap((words) => READERS.filter(([fits]) => fits.test(words)))[0]?.[1];
  for (const text of documents) {
    const found = [reader?.(text, field) ?? []].flat();
    if (found.length > 0) return found;
  }
  return [];
}
