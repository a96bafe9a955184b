import type { ComponentChildren, VNode } from "preact";
import { ago, dateTime } from "../format.ts";

/** A fact with no value is left out. */
export function Facts({ facts }: { facts: Record<string, ComponentChildren> }): VNode {
  return (
    <dl class="facts">
      {Object.entries(facts)
        .filter(([, value]) => value || value === 0)
        .map(([name, value]) => (
          <div key={name}>
            <dt>{name}</dt>
            <dd>{value}</dd>
          </div>
        ))}
    </dl>
  );
}

export function Stats({ stats }: { stats: [name: string, value: string, note: string][] }): VNode {
  return (
    <dl class="stats">
      {stats.map(([name, value, note]) => (
        <div key={name}>
          <dt>{name}</dt>
          <dd class="figure">{value}</dd>
          <dd class="muted small">{note}</dd>
        </div>
      ))}
    </dl>
  );
}

export function Time({ at }: { at: string }): VNode {
  return (
    <time class="muted" dateTime={at} title={dateTime(at)}>
      {ago(at)}
    </time>
  );
}

/** A prompt's reference, with the fingerprint played down. */
export function Ref({ to }: { to: string }): VNode {
  const at = to.search(/\+[0-9a-f]{8}$/);
  return (
    <span class="mono" title={to}>
      {at < 0 ? to : to.slice(0, at)}
      {at >= 0 && <span class="muted">{to.slice(at)}</span>}
    </span>
  );
}
