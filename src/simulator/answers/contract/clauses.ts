import { type Found, oneLine, phrase, search } from "./search.ts";

const OPENING_LENGTH = 4000;

const TITLES = [
  /\b(?!THIS\b|EXHIBIT\b)(?<title>(?:[A-Z][A-Z&,/-]{0,30} {1,3}){1,7}?(?:AGREEMENT|CONTRACT|LEASE|ORDER))\b/,
  /\b(?!This\b|The\b)(?<title>(?:(?:[A-Z][A-Za-z,/-]{1,30}|and|&) ){1,7}?(?:Agreement|Contract|Lease|Order))\b/,
];

export function title(text: string): Found<string> | undefined {
  return search(text.slice(0, OPENING_LENGTH), TITLES, ({ title = "" }) => oneLine(title));
}

const NAME = "[A-Z][\\w&.'’-]{0,30}(?:\\s{1,3}(?:[A-Z][\\w&.'’-]{0,30}|&)){0,6}";
const LEGAL_FORM =
  "Inc|INC|LLC|L\\.L\\.C|L\\.P|LLP|Ltd|LTD|Limited|LIMITED|Corp(?:oration)?|CORP(?:ORATION)?|GmbH|AG|plc|PLC|S\\.A|SA|SAS|B\\.V|N\\.V|AB";
const COMPANY = new RegExp(`\\b${NAME},?\\s{1,3}(?:${LEGAL_FORM})\\b\\.?`, "g");
const PLACE_OF_INCORPORATION = /\ban?\s+\w+(?:\s\w+)?\s+corporation/gi;
const PAIR = new RegExp(`^\\s*(${NAME})[^]{0,300}?\\sand\\s+(${NAME})`);

export function parties(text: string): Found<string>[] {
  const opening = text.slice(0, OPENING_LENGTH);
  const clause =
    opening
      .split(/\b(?:between|among)\b/i)
      .slice(1)
      .join("between") || opening;
  const companies = clause.slice(0, 1200).replace(PLACE_OF_INCORPORATION, "").match(COMPANY) ?? [];
  const distinct = new Map(companies.map((name) => [name.toLowerCase().replace(/\W/g, ""), name]));
  const names =
    distinct.size >= 2 ? [...distinct.values()] : (PAIR.exec(clause)?.slice(1) ?? companies.slice(0, 1));
  // A full stop belongs to the name only after an abbreviation.
  return names
    .slice(0, 2)
    .map((quote) => ({ value: oneLine(quote).replace(/(?<!\b(?:inc|ltd|corp|co)|\.\w)\.$/i, ""), quote }));
}

const LAWS = [
  phrase("\\b(?:govern(?:ed|ing)|construed|interpreted|subject to)\\b…\\blaws? of (?<rest>[^.;(]{2,90})"),
  phrase("\\blaws of (?<rest>[^.;(]{2,90}?)(?: shall| will)? (?:govern|appl)\\w*"),
  phrase("\\bgoverned by (?<rest>\\w{2,20}(?: \\w{2,20})?) law"),
  phrase("\\bgoverning law: (?<rest>[^.;(\\n]{2,90})"),
];

function readPlace({ rest = "" }: Record<string, string | undefined>): string | undefined {
  const place = oneLine(rest).replace(/^(?:the )?(?:(?:state|commonwealth|province) of )?(?:the )?/i, "");
  const [untilNextClause = ""] = place.split(/ (?:without|applicable|excluding|as|and (?!wales))/i);
  return untilNextClause.match(/^[A-Z][\w'’]+(?: (?:of |and )?[A-Z][\w'’]+){0,3}/)?.[0];
}

export function governingLaw(text: string): Found<string> | undefined {
  return search(text, LAWS, readPlace);
}

const NO_RENEWAL = [phrase("\\b(?:not|never|no) (?:be )?(?:automatic\\w* )?renew\\w*(?: automatically)?")];
const RENEWS = [
  phrase(
    "\\bautomatic\\w* (?:be )?(?:renew|exten)\\w+|\\b(?:renew|extend)\\w* automatically|\\bauto-renew\\w*",
  ),
];
const DENIED_RENEWAL = [phrase("\\b(?:not|no) (?:be )?(?:automatic\\w* renew\\w*|renew\\w* automatically)")];

export function autoRenewal(text: string): Found<boolean> | undefined {
  return (
    search(text, DENIED_RENEWAL, () => false) ??
    search(text, RENEWS, () => true) ??
    search(text, NO_RENEWAL, () => false)
  );
}

const UNCAPPED = [
  phrase("\\b(?:unlimited|uncapped) liability|\\bliability…\\b(?:unlimited|uncapped|without limit\\b)"),
];
const EXCLUSIVE = [
  phrase("(?<!non-|non )\\bexclusive (?:right|licen[sc]e|distribut|suppl|provider)\\w*|\\bexclusivity"),
];

export function risk(text: string): Found<{ level: string; rationale: string }> {
  const renewal = autoRenewal(text);
  const renews = { level: "medium", rationale: "It renews automatically." };
  return (
    search(text, UNCAPPED, () => ({ level: "high", rationale: "Liability is not capped." })) ??
    (renewal?.value ? { value: renews, quote: renewal.quote } : undefined) ??
    search(text, EXCLUSIVE, () => ({ level: "medium", rationale: "It grants exclusive rights." })) ?? {
      value: {
        level: "low",
        rationale: "No uncapped liability, automatic renewal or exclusivity was found.",
      },
      quote: "",
    }
  );
}

const KINDS = Object.entries({
  nda: /disclosure|confidential/i,
  license: /licen[sc]/i,
  lease: /lease|rental|tenancy/i,
  distribution: /distribut|resell/i,
  consulting: /consult/i,
  supply: /supply|manufactur|purchase/i,
  services: /service|maintenance|hosting|outsourc|support/i,
});

export function contractKind(text: string): Found<string> | undefined {
  const found = title(text);
  return found && { ...found, value: KINDS.find(([, words]) => words.test(found.value))?.[0] ?? "other" };
}
