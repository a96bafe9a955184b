import type { ComponentChildren, VNode } from "preact";
import type { Query } from "../hooks/use-query.ts";
import { ErrorNotice } from "./notice.tsx";

interface Props<Data> {
  query: Query<Data>;
  /** The last answer stays below the error of a later load. Not for a query that may hold an answer to other inputs. */
  keepsData?: boolean;
  children: (data: Data) => ComponentChildren;
}

/** A query's data, or else its error or a placeholder. */
export function Loaded<Data>({ query, keepsData, children }: Props<Data>): VNode {
  const { data, error, loading, reload } = query;
  const isShown = data !== undefined && (keepsData || !error);
  return (
    <>
      <ErrorNotice error={error} retry={reload} retrying={loading} />
      {isShown ? (
        <div class="loaded" aria-busy={loading}>
          {children(data)}
        </div>
      ) : (
        !error && <Skeleton />
      )}
    </>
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
