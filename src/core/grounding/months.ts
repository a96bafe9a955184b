const LANGUAGES = "de de-AT fr es pt it nl ca sv da nb fi pl cs sk ro ru uk bg el tr id ar hi".split(" ");

let months: Map<string, number> | undefined;

/** The month, from 1, that a word names in a language other than English. */
export function monthNamed(word: string): number | undefined {
  months ??= new Map(LANGUAGES.flatMap(monthNames));
  return months.get(withoutAccents(word));
}

function monthNames(language: string): [string, number][] {
  return (["short", "long"] as const).flatMap((month) => {
    // Asked for beside a day, a month takes the form that dates use: "марта", not "март".
    const format = new Intl.DateTimeFormat(language, { day: "numeric", month, timeZone: "UTC" });
    return Array.from({ length: 12 }, (_, index): [string, number] => {
      const name = format.formatToParts(Date.UTC(2001, index)).find(({ type }) => type === "month");
      return [withoutAccents(name?.value.match(/[\p{L}\p{M}]+(?=\.?$)/u)?.[0] ?? ""), index + 1];
    });
  });
}

function withoutAccents(word: string): string {
  return word
    .toLowerCase()
    .normalize("NFD")
    .replace(/[\u0300-\u036f]/g, "");
}
