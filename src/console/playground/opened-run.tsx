import type { VNode } from "preact";
import { useLayoutEffect } from "preact/hooks";
import { useAccess } from "../app/access.ts";
import { useQuery } from "../hooks/use-query.ts";
import { useSearch } from "../hooks/use-search.ts";
import { TabStore, useTabStore } from "../tab-store.ts";
import { Button, IconButton } from "../ui/button.tsx";
import { ErrorNotice, Notice } from "../ui/notice.tsx";
import { type Inputs, inputs, isSameInputs, keptInputs, NO_INPUTS } from "./inputs.ts";
import { loadRun } from "./load-run.ts";

interface Opened {
  id: string;
  caveats: string[];
  hasFilledForm: boolean;
  /** What a run last filled the form with. Until that is edited, it is not the user's own. */
  filled?: Inputs;
  /** What the user had typed in the form, if anything. */
  replaced?: Inputs;
}

type KeptOpened = Omit<Opened, "filled"> & { isUnedited: boolean };

const opened = new TabStore<Opened | null, KeptOpened | null>("playground.opened", null, {
  toKept(run, withDocuments) {
    if (!run) return null;
    const { filled, replaced, ...notice } = run;
    const isUnedited = filled !== undefined && isSameInputs(filled, inputs.value);
    return { ...notice, isUnedited, replaced: replaced && keptInputs(replaced, withDocuments) };
  },
  fromKept: (run) => run && { ...run, filled: run.isUnedited ? inputs.value : undefined },
});

/** Fills the form from the address's `run`, and then takes that out, so that Back and a reload keep later edits. */
export function OpenRun({ id }: { id: string }): VNode {
  const { client } = useAccess();
  const [, setSearch] = useSearch();
  const earlier = useTabStore(opened);
  const { data, error, reload } = useQuery((signal) => loadRun(client, id, signal), []);

  useLayoutEffect(() => {
    if (!data) return;
    const isTyped = [NO_INPUTS, earlier?.filled].every(
      (other) => !other || !isSameInputs(inputs.value, other),
    );
    opened.set({
      id,
      caveats: data.caveats,
      hasFilledForm: data.inputs !== undefined,
      filled: data.inputs ?? earlier?.filled,
      replaced: data.inputs && isTyped ? inputs.value : earlier?.replaced,
    });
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
  const run = useTabStore(opened);
  if (!run) return null;
  const { id, caveats, replaced } = run;
  const close = (): void => opened.set(null);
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
        {run.hasFilledForm ? (
          <>The form was filled from {link}.</>
        ) : (
          <>The inputs below are not those of {link}.</>
        )}{" "}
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
