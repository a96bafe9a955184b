import { useEffect, useState } from "preact/hooks";

export interface Query<Data> {
  /** The last answer. It stays while the next one loads, so that a view does not flicker. */
  data: Data | undefined;
  error: unknown;
  loading: boolean;
  reload: () => void;
}

/** Loads again whenever `inputs` change. An answer to earlier inputs is aborted and never shown. */
export function useQuery<Data>(
  load: (signal: AbortSignal) => Promise<Data>,
  inputs: unknown[],
  delayMs = 0,
): Query<Data> & { replace: (data: Data) => void } {
  const [turn, setTurn] = useState(0);
  const [state, setState] = useState<{ data?: Data; error?: unknown; loading: boolean }>({ loading: true });

  useEffect(() => {
    const controller = new AbortController();
    const { signal } = controller;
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
    replace: (data) => setState({ data, loading: false }),
  };
}
