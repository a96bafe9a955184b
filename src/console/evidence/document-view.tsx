import type { VNode } from "preact";
import { useEffect, useMemo, useRef } from "preact/hooks";
import type { FieldGrounding } from "../../core/grounding/report.ts";
import { Scroller } from "../ui/scroller.tsx";
import { passagesOf } from "./passages.ts";

interface Props {
  text: string;
  /** Those whose quotes were found in this text. */
  fields: FieldGrounding[];
  selected: string | undefined;
  linkTo: (path: string) => string;
}

export function DocumentView({ text, fields, selected, linkTo }: Props): VNode {
  const root = useRef<HTMLDivElement>(null);
  const passages = useMemo(() => {
    const quotes = fields.flatMap(({ path, start, end }) =>
      start === null || end === null ? [] : { path, start, end },
    );
    return passagesOf(text, quotes);
  }, [text, fields]);
  const grounded = new Set(fields.filter(({ status }) => status === "grounded").map(({ path }) => path));

  useEffect(() => {
    const show = (): void => centreQuote(root.current?.parentElement);
    show();
    // Scroll again: off-screen passages have estimated heights until the browser lays them out.
    let frame = requestAnimationFrame(() => {
      frame = requestAnimationFrame(show);
    });
    return () => cancelAnimationFrame(frame);
  }, [selected, text]);

  return (
    <Scroller label="Document text" kind="document">
      <div ref={root}>
        {passages.map((spans, index) => (
          <div key={index} class="passage">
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
  );
}

/** `scrollIntoView` would move the page as well, and take the field that was clicked from under the pointer. */
function centreQuote(box: HTMLElement | null | undefined): void {
  const quote = box?.querySelector("[aria-current=true]");
  if (!box || !quote) return;
  const { top, height } = quote.getBoundingClientRect();
  box.scrollTop += top - box.getBoundingClientRect().top - Math.max(0, box.clientHeight - height) / 2;
}
