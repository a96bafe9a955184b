import type { ComponentChildren, VNode } from "preact";
import type { Query } from "../hooks/use-query.ts";
import { ErrorNotice } from "./notice.tsx";

interface Props<Data> {
  query: Query<Data>;
  children: (data: Data) => ComponentChildren;
}

/** A query's data, or else its error or a placeholder. */
export function Loaded<Data>({ query, children }: Props<Data>): VNode {
  if (query.error) return <ErrorNotice error={query.error} retry={query.reload} />;
  if (query.data === undefined) return <Skeleton />;
  return (
    <div class="loaded" aria-busy={query.loading}>
      {children(query.data)}
    </div>
  );
}

export function Skeleton(): VNode {
  return (
    <div class="skeleton" role="status" aria-label="Loading">
      <span />
      <span />
      <span />
    </div>
  );
}
