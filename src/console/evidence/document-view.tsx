import type { VNode } from "preact";
import { useEffect, useMemo, useRef } from "preact/hooks";
import type { FieldGrounding } from "../../core/grounding/report.ts";
import { count, plural } from "../format.ts";
import { Button } from "../ui/button.tsx";
import { Notice } from "../ui/notice.tsx";
import { Scroller } from "../ui/scroller.tsx";
import { pageStarts, passagesOf } from "./passages.ts";

export type Mark = Pick<FieldGrounding, "path" | "status" | "documentId" | "start" | "end">;

interface Props {
  text: string;
  /** The quotes that were found in this text. */
  marks: Mark[];
  /** How much of the text the model saw. */
  seenLength: number;
  /** The path of the quote to show. With none, it shows where the text was cut. */
  selected: string | undefined;
  linkTo: (path: string) => string;
}

export function DocumentView({ text, marks, seenLength, selected, linkTo }: Props): VNode {
  const root = useRef<HTMLDivElement>(null);
  const pages = useMemo(() => pageStarts(text), [text]);
  const passages = useMemo(() => {
    const quotes = marks.flatMap(({ path, start, end }) =>
      start === null || end === null ? [] : { path, start, end },
    );
    return passagesOf(text, quotes, [...pages, seenLength]);
  }, [text, marks, seenLength]);
  const grounded = new Set(marks.filter(({ status }) => status === "grounded").map(({ path }) => path));

  const show = (selector: string): void => centre(root.current?.parentElement, selector);
  useEffect(() => show(selected ? "[aria-current=true]" : ".cut-line"), [selected, text]);

  return (
    <>
      {seenLength > 0 && seenLength < text.length && (
        <Notice tone="warn" action={<Button onClick={() => show(".cut-line")}>Go to the cut</Button>}>
          The model saw the first {count(seenLength)} of {plural(text.length, "character")}.
        </Notice>
      )}
      <Scroller label="Document text" kind="document">
        <div ref={root}>
          {passages.map(({ start, spans }) => (
            <div key={start} class="passage" data-unseen={start >= seenLength}>
              {start === seenLength && (
                <p class="divider cut-line">
                  {start === 0
                    ? "The model saw none of this document"
                    : "Cut here: the model saw nothing below"}
                </p>
              )}
              {pages.includes(start) && <p class="divider">Page {pages.indexOf(start) + 1}</p>}
              {spans.map(({ text, paths }, index) => {
                const [first] = paths;
                if (first === undefined) return text;
                return (
                  <a
                    key={index}
                    href={linkTo(first)}
                    title={paths.join(", ")}
                    aria-current={paths.some((path) => path === selected)}
                  >
                    <mark data-failed={!paths.some((path) => grounded.has(path))}>{text}</mark>
                  </a>
                );
              })}
            </div>
          ))}
        </div>
      </Scroller>
    </>
  );
}

/** `scrollIntoView` would move the page as well, and take the field that was clicked from under the pointer. */
function centre(box: HTMLElement | null | undefined, selector: string): void {
  function scroll(): void {
    const target = box?.querySelector(selector);
    if (!box || !target) return;
    const { top, height } = target.getBoundingClientRect();
    box.scrollTop += top - box.getBoundingClientRect().top - Math.max(0, box.clientHeight - height) / 2;
  }
  scroll();
  // Scroll again: off-screen passages have estimated heights until the browser lays them out.
  requestAnimationFrame(() => requestAnimationFrame(scroll));
}
