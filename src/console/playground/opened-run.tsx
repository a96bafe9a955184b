import type { VNode } from "preact";
import { useLayoutEffect } from "preact/hooks";
import { useAccess } from "../app/access.ts";
import { useQuery } from "../hooks/use-query.ts";
import { useSearch } from "../hooks/use-search.ts";
import { Store, useStore } from "../store.ts";
import { Button, IconButton } from "../ui/button.tsx";
import { ErrorNotice, Notice } from "../ui/notice.tsx";
import { type Inputs, inputs, isSameInputs, NO_INPUTS } from "./inputs.ts";
import { type LoadedRun, loadRun } from "./load-run.ts";

/** `replaced` is what the form held before, if it held anything. */
const opened = new Store<(LoadedRun & { id: string; replaced?: Inputs }) | undefined>(undefined);

/** Fills the form from the address's `run`, and then takes that out, so that Back and a reload keep later edits. */
export function OpenRun({ id }: { id: string }): VNode {
  const { client } = useAccess();
  const [, setSearch] = useSearch();
  const { data, error, reload } = useQuery((signal) => loadRun(client, id, signal), []);

  useLayoutEffect(() => {
    if (!data) return;
    const isReplacing = data.inputs && !isSameInputs(inputs.value, NO_INPUTS);
    opened.set({ ...data, id, replaced: isReplacing ? inputs.value : undefined });
    if (data.inputs) inputs.set(data.inputs);
    setSearch({ ...data.setup, run: null });
  }, [data]);

  return error ? (
    <ErrorNotice error={error} retry={reload} />
  ) : (
    <Notice tone="plain">Opening run {id}…</Notice>
  );
}

export function OpenedRun(): VNode | null {
  const run = useStore(opened);
  if (!run) return null;
  const { id, caveats, replaced } = run;
  const close = (): void => opened.set(undefined);
  function putBack(earlier: Inputs): void {
    inputs.set(earlier);
    close();
  }
  const link = <a href={`/runs/${id}`}>run {id}</a>;
  return (
    <Notice
      tone={caveats.length > 0 ? "warn" : "plain"}
      action={<IconButton label="Dismiss" icon="close" onClick={close} />}
    >
      <p>
        {run.inputs ? <>The form was filled from {link}.</> : <>The inputs below are not those of {link}.</>}{" "}
        {caveats.join(" ")}
      </p>
      {replaced && (
        <Button tone="quiet" icon="undo" onClick={() => putBack(replaced)}>
          Put my earlier inputs back
        </Button>
      )}
    </Notice>
  );
}
