import { useRef, useState } from "preact/hooks";

export interface Action<Args extends unknown[]> {
  /** Does nothing while an earlier call is pending, so that a double click saves or spends once. */
  run: (...args: Args) => Promise<void>;
  pending: boolean;
  error: unknown;
  clearError: () => void;
}

export function useAction<Args extends unknown[]>(act: (...args: Args) => Promise<unknown>): Action<Args> {
  const running = useRef(false);
  const [{ pending, error }, setState] = useState<{ pending: boolean; error?: unknown }>({ pending: false });

  async function run(...args: Args): Promise<void> {
    if (running.current) return;
    running.current = true;
    setState({ pending: true });
    try {
      await act(...args);
      setState({ pending: false });
    } catch (thrown) {
      setState({ pending: false, error: thrown });
    } finally {
      running.current = false;
    }
  }
  return { run, pending, error, clearError: () => setState({ pending: running.current }) };
}
