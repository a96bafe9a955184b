import { useState } from "preact/hooks";

export function useForm<Values>(initial: Values): [Values, (change: Partial<Values>) => void] {
  const [values, setValues] = useState(initial);
  return [values, (change) => setValues((before) => ({ ...before, ...change }))];
}
