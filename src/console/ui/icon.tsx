import type { VNode } from "preact";

/** Strokes on a 16 by 16 grid. */
const PATHS = {
  agent:
    "M4 5h8a1.5 1.5 0 0 1 1.5 1.5V12a1.5 1.5 0 0 1-1.5 1.5H4A1.5 1.5 0 0 1 2.5 12V6.5A1.5 1.5 0 0 1 4 5ZM8 5V2.5M6 8.5v1.5M10 8.5v1.5",
  alert: "M8 2.5 14 13H2ZM8 6.5V9M8 11v.01",
  bell: "M3 11.5c1-1 1-2.5 1-5a4 4 0 0 1 8 0c0 2.5 0 4 1 5ZM6.7 13.8h2.6",
  chart: "M2.5 2.5v11h11M5.5 10l2.5-3 2 2 3-4",
  chat: "M2.5 4A1.5 1.5 0 0 1 4 2.5h8A1.5 1.5 0 0 1 13.5 4v5.5A1.5 1.5 0 0 1 12 11H6l-3.5 2.5Z",
  check: "m3.5 8.5 3 3 6-7",
  checklist: "m2.5 4.5 1.3 1.3L6 3.2M8.5 4.5h5m-11 6.5 1.3 1.3L6 9.7M8.5 11h5",
  clock: "M2 8a6 6 0 1 0 12 0A6 6 0 0 0 2 8Zm6-3v3l2 1.5",
  close: "m4 4 8 8m0-8-8 8",
  copy: "M5.5 5.5h8v8h-8ZM10.5 3.2v-.7h-8v8h.7",
  dark: "M13.5 9.5a5.7 5.7 0 1 1-7-7 5.5 5.5 0 0 0 7 7Z",
  download: "M8 2.5V10M5 7l3 3 3-3M2.5 10.5v3h11v-3",
  exit: "M6 2.5H2.5v11H6M10.5 5l3 3-3 3m3-3h-7",
  file: "M3.5 2h6l3 3v9h-9ZM9 2v3.5h3.5",
  flag: "M4 14V2.5h8.5l-2 3 2 3H4",
  key: "M2.5 10.5a3 3 0 1 0 6 0 3 3 0 0 0-6 0Zm5.2-2.2L13 3m-2 2 2 2",
  layers: "m8 2.5 5.5 3-5.5 3-5.5-3ZM2.5 8.2l5.5 3 5.5-3m-11 2.6 5.5 3 5.5-3",
  left: "M10 3.5 5.5 8l4.5 4.5",
  light:
    "M5.5 8a2.5 2.5 0 1 0 5 0 2.5 2.5 0 0 0-5 0ZM8 1.5v1m0 11v1M1.5 8h1m11 0h1M3.4 3.4l.7.7m7.8 7.8.7.7m0-9.2-.7.7m-7.8 7.8-.7.7",
  list: "M5.5 4h8m-8 4h8m-8 4h8M2.5 4h.01M2.5 8h.01M2.5 12h.01",
  menu: "M2.5 4h11m-11 4h11m-11 4h11",
  play: "M4.5 2.8v10.4L13 8Z",
  plug: "M6 2v3m4-3v3M4 5h8v2.5a4 4 0 0 1-8 0ZM8 11.5V14",
  plus: "M8 3v10M3 8h10",
  prompt:
    "M5.5 2.5c-3 0-.5 5.5-3.2 5.5 2.7 0 .2 5.5 3.2 5.5m5-11c3 0 .5 5.5 3.2 5.5-2.7 0-.2 5.5-3.2 5.5M8 8h.01",
  quote: "M6.5 8.5h-4V4h4v4.5c0 2-1 3.2-3 3.7m10-3.7h-4V4h4v4.5c0 2-1 3.2-3 3.7",
  right: "m6 3.5 4.5 4.5L6 12.5",
  search: "M2.5 7a4.5 4.5 0 1 0 9 0 4.5 4.5 0 0 0-9 0Zm7.8 3.3 3.2 3.2",
  sliders: "M2.5 5h11m-11 6h11M10 3v4M6 9v4",
  stop: "M4 4h8v8H4Z",
  thumbDown:
    "M5 9H2.5V2.5H5m0 0h6.3a1 1 0 0 1 1 .8l1.2 5A1 1 0 0 1 12.5 9.5H9l.5 2.5c.2 1-.5 1.7-1.5 1.7L5 9Z",
  thumbUp: "M5 7H2.5v6.5H5m0 0h6.3a1 1 0 0 0 1-.8l1.2-5a1 1 0 0 0-1-1.2H9L9.5 4c.2-1-.5-1.7-1.5-1.7L5 7Z",
  trash: "M2.5 4.5h11M6 4.5v-2h4v2m-6 0 .5 9h7l.5-9",
  undo: "m5.5 3-3 3 3 3m-3-3h7.5a3.5 3.5 0 0 1 0 7H7",
  upload: "M8 10V2.5m-3 3 3-3 3 3M2.5 10.5v3h11v-3",
  user: "M5.5 5a2.5 2.5 0 1 0 5 0 2.5 2.5 0 0 0-5 0ZM3 13.5c.5-2.3 2.3-3.5 5-3.5s4.5 1.2 5 3.5",
};

export type IconName = keyof typeof PATHS;

export function Icon({ name }: { name: IconName }): VNode {
  return (
    <svg class="icon" viewBox="0 0 16 16" aria-hidden="true">
      <path d={PATHS[name]} />
    </svg>
  );
}
