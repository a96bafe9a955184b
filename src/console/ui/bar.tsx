import type { VNode } from "preact";

/** `paint` names a colour in styles/bar.css. */
export type Segment = [paint: string, size: number];

/** Decoration: the figures are always given beside it. */
export function Bar({ segments, of }: { segments: Segment[]; of: number }): VNode {
  return (
    <span class="bar" aria-hidden="true">
      {segments
        .filter(([, size]) => size > 0)
        .map(([paint, size]) => (
          <span key={paint} data-paint={paint} style={{ width: `${(100 * size) / of}%` }} />
        ))}
    </span>
  );
}

export function Legend({ entries }: { entries: [paint: string, label: string, figure?: string][] }): VNode {
  return (
    <ul class="legend">
      {entries.map(([paint, label, figure]) => (
        <li key={paint}>
          <span class="swatch" data-paint={paint} />
          <span class="muted">{label}</span> <strong>{figure}</strong>
        </li>
      ))}
    </ul>
  );
}
