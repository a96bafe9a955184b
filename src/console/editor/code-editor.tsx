import type { ComponentChildren, VNode } from "preact";
import { useId, useLayoutEffect, useRef } from "preact/hooks";
import { createEditor, type PrismEditor } from "prism-code-editor";
import type { Language } from "./languages.ts";
import "./languages.ts";
import { keepLineEnds, splitLines } from "./line-ends.ts";

interface Props {
  label: string;
  hint?: ComponentChildren;
  language: Language;
  value: string;
  onValue: (value: string) => void;
  readOnly?: boolean;
  rows?: number;
  /** At the end of the label's line. */
  aside?: ComponentChildren;
  /** What is wrong with the text. */
  error?: string;
  /** The `name` of its text area, for `goTo`. */
  name?: string;
  /** Lines to underlay, from 1. */
  flagged?: number[];
}

/** A real text area over highlighted text, so undo, input methods and the Tab key are the browser's own. */
export function CodeEditor(props: Props): VNode {
  const { label, hint, aside, error, language, value, readOnly, rows = 6, name = "", flagged = [] } = props;
  const id = useId();
  const host = useRef<HTMLDivElement>(null);
  const editor = useRef<PrismEditor | null>(null);
  const latest = useRef(props);
  latest.current = props;

  useLayoutEffect(() => {
    const created = createEditor(host.current, { language, wordWrap: true });
    Object.assign(created.textarea, { id, name });
    created.textarea.addEventListener("input", () => {
      const { value, onValue } = latest.current;
      onValue(keepLineEnds(value, created.textarea.value));
    });
    editor.current = created;
    return created.remove;
  }, []);

  useLayoutEffect(() => {
    if (!editor.current) return;
    editor.current.setOptions({ language, value: splitLines(value).join("\n"), readOnly });
    editor.current.textarea.readOnly = Boolean(readOnly);
  }, [language, value, readOnly]);

  useLayoutEffect(() => {
    editor.current?.textarea.setAttribute("aria-invalid", String(Boolean(error)));
    editor.current?.textarea.setAttribute("aria-describedby", `${id}-error`);
  }, [error]);

  useLayoutEffect(() => {
    const lines = flagged.map((line) => editor.current?.lines[line]);
    for (const line of lines) line?.classList.add("flagged");
    return () => {
      for (const line of lines) line?.classList.remove("flagged");
    };
  });

  return (
    <div class="field">
      <div class="row">
        <label for={id}>{label}</label>
        <span class="muted small grow">{hint}</span>
        {aside}
      </div>
      <div ref={host} class="code-editor" style={{ "--rows": rows }} />
      <p id={`${id}-error`} class="field-error" hidden={!error}>
        {error}
      </p>
    </div>
  );
}
