import { PreambleError } from "../../client/index.ts";
import { useQuery } from "../hooks/use-query.ts";
import { type Mistake, mistakesOf } from "../ui/describe-error.ts";
import { splitLines } from "./line-ends.ts";

/** A finding, to be shown at the control whose `name` its path begins with. */
export interface Mark extends Mistake {
  severity: "error" | "warning";
  line?: number;
}

/** What a form's text boxes hold, by the pointer to their field. */
export type Texts = Record<string, [form: "template" | "json" | "list", text: string]>;

export function marksOf(error: unknown): Mark[] {
  if (!error) return [];
  const line = error instanceof PreambleError ? error.details?.line : undefined;
  return mistakesOf(error).map(({ path, message }) => ({
    severity: "error",
    path,
    message,
    line: typeof line === "number" ? line : undefined,
  }));
}

function isWithin(path: string, pointer: string): boolean {
  return `${path}/`.startsWith(`${pointer}/`);
}

/** The same marks, each with its line in the text as it is typed. */
export function usePlaced(marks: Mark[], texts: Texts): Mark[] {
  const inputs = marks.length > 0 ? [JSON.stringify(marks), JSON.stringify(texts)] : ["", ""];
  const { data } = useQuery(
    async () => ({ of: inputs[0], lines: await Promise.all(marks.map(lineOf)) }),
    inputs,
  );

  async function lineOf({ path, message, line }: Mark): Promise<number | undefined> {
    const [pointer = "", [form, text = ""] = []] =
      Object.entries(texts).find(([pointer]) => isWithin(path, pointer)) ?? [];
    const inner = path.slice(pointer.length);
    if (form === "json") return (await import("./json-line.ts")).lineInJson(text, inner, message);
    const filled = splitLines(text).flatMap((content, index) => (content.trim() ? index + 1 : []));
    if (form === "list") return inner ? filled[Number(inner.slice(1))] : undefined;
    // The API counts lines in the trimmed text.
    return form && line && line + (filled[0] ?? 1) - 1;
  }
  return marks.map((mark, index) => ({
    ...mark,
    line: data && data.of === inputs[0] ? data.lines[index] : undefined,
  }));
}

/** The props that show a field's errors under its control. */
export function errorAt(marks: Mark[], name: string): { name: string; error: string | undefined } {
  const errors = marks.filter(({ severity, path }) => severity === "error" && isWithin(path, name));
  return { name, error: [...new Set(errors.map(({ message }) => message))].join(" ") || undefined };
}

/** `errorAt` for a code editor, which also underlays the lines of errors and warnings. */
export function linesAt(marks: Mark[], name: string): ReturnType<typeof errorAt> & { flagged: number[] } {
  const flagged = marks.flatMap(({ path, line }) => (line && isWithin(path, name) ? line : []));
  return { ...errorAt(marks, name), flagged };
}

/** Puts the caret at a mark, opening the section that holds it if that is closed. */
export function goTo(mark: Mark): void {
  const { path, line } = mark;
  const closed = [...document.querySelectorAll<HTMLElement>("details:not([open]) [data-holds]")]
    .find(({ dataset }) => isWithin(path, dataset.holds ?? ""))
    ?.closest("details");
  if (closed) {
    closed.addEventListener("toggle", () => requestAnimationFrame(() => goTo(mark)), { once: true });
    closed.open = true;
    return;
  }
  const controls = [...document.querySelectorAll<HTMLInputElement | HTMLTextAreaElement>("[name^='/']")];
  const control = controls.find(({ name }) => isWithin(path, name) || isWithin(name, path));
  if (!control) return;
  if (line) {
    const start = control.value.split("\n", line - 1).reduce((sum, text) => sum + text.length + 1, 0);
    control.setSelectionRange(start, start);
  }
  control.focus({ preventScroll: true });
  ((line && control.closest(".pce-wrapper")?.children[line]) || control).scrollIntoView({ block: "center" });
}
