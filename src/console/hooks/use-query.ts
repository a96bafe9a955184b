import { useEffect, useMemo, useRef, useState } from "preact/hooks";

export interface Query<Data> {
  /** The last answer. It stays while the next one loads, so that a view does not flicker. */
  data: Data | undefined;
  error: unknown;
  loading: boolean;
  reload: () => void;
}

export interface ReplaceableQuery<Data> extends Query<Data> {
  /** Shows what a write returned. A read that is under way may be older, so it is dropped. */
  replace: (data: Data) => void;
}

type Load<Data> = (signal: AbortSignal) => Promise<Data>;

/** Loads again whenever `inputs` change. A load for earlier inputs is aborted, and its answer never shown. */
export function useQuery<Data>(load: Load<Data>, inputs: unknown[], delayMs = 0): ReplaceableQuery<Data> {
  const [turn, setTurn] = useState(0);
  const [state, setState] = useState<{ data?: Data; error?: unknown; loading: boolean }>({ loading: true });
  const reading = useRef<AbortController>(undefined);

  useEffect(() => {
    const controller = new AbortController();
    const { signal } = controller;
    reading.current = controller;
    setState((before) => ({ ...before, loading: true }));
    const timer = setTimeout(async () => {
      try {
        const data = await load(signal);
        if (!signal.aborted) setState({ data, loading: false });
      } catch (error) {
        if (!signal.aborted) setState(({ data }) => ({ data, error, loading: false }));
      }
    }, delayMs);
    return () => {
      clearTimeout(timer);
      controller.abort();
    };
  }, [...inputs, turn]);

  const { data, error, loading } = state;
  return {
    data,
    error,
    loading,
    reload: () => setTurn((before) => before + 1),
    replace(data) {
      reading.current?.abort();
      setState({ data, loading: false });
    },
  };
}

/**
 * `useQuery` for a view that shows its filters. What came for other filters would read as their answer, so it goes at once.
 * A change of `inputs` also loads again, but keeps the last answer meanwhile.
 */
export function useFilteredQuery<Data>(
  load: Load<Data>,
  filters: unknown[],
  inputs: unknown[] = [],
): Query<Data> {
  const asked = useMemo(() => ({ hasFailed: false }), filters);
  const { data, error, loading, reload } = useQuery(
    async (signal) => {
      try {
        return { asked, answer: await load(signal) };
      } catch (error) {
        if (!signal.aborted) asked.hasFailed = true;
        throw error;
      }
    },
    [asked, ...inputs],
  );
  const isAnswered = data?.asked === asked;
  return {
    data: isAnswered ? data.answer : undefined,
    error: asked.hasFailed ? error : undefined,
    loading: loading || !(isAnswered || asked.hasFailed),
    reload,
  };
}
