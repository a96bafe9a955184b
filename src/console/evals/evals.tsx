import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { useLocation } from "preact-iso/router";
import { address } from "../address.ts";
import { forgetPlace, useKeptScroll } from "../hooks/use-kept-scroll.ts";
import { useSearch } from "../hooks/use-search.ts";
import { Store, useStore } from "../store.ts";
import { Button } from "../ui/button.tsx";
import { FileDrop } from "../ui/file-drop.tsx";
import { ErrorNotice, Notice } from "../ui/notice.tsx";
import { Page } from "../ui/page.tsx";
import { Tabs } from "../ui/tabs.tsx";
import { Cases } from "./cases.tsx";
import { Changes } from "./changes.tsx";
import type { OpenReport } from "./read-report.ts";
import { Gates, Notes } from "./remarks.tsx";
import { EvalSummary, FieldScores, Layers } from "./scores.tsx";

const opened = new Store<OpenReport | undefined>(undefined);
/** Another file may be dropped while one is being read. */
let lastDropped: File | undefined;

export function Evals(): VNode {
  const { route } = useLocation();
  const open = useStore(opened);
  const [reading, setReading] = useState<{ error?: unknown }>();

  async function read([file]: File[]): Promise<void> {
    if (!file) return;
    lastDropped = file;
    setReading({});
    try {
      const report = await (await import("./read-report.ts")).readReport(file);
      if (file !== lastDropped) return;
      // After a reload, Back may have come to where another report was left.
      if (location.pathname === "/evals") forgetPlace();
      opened.set(report);
      setReading(undefined);
    } catch (error) {
      if (file === lastDropped) setReading({ error });
    }
  }

  if (open) {
    const close = (): void => {
      opened.set(undefined);
      route("/evals", true);
    };
    return (
      <Page
        title="Evals"
        facts={<span class="muted">{open.fileName}</span>}
        actions={<Button onClick={close}>Open another</Button>}
      >
        <ReportView {...open} />
      </Page>
    );
  }
  return (
    <Page title="Evals">
      <ErrorNotice error={reading?.error} />
      <FileDrop label="Open a report" accept=".json" onFiles={read}>
        <div class="empty">
          <strong>{reading && !reading.error ? "Reading…" : "Drop a report here, or choose one"}</strong>
          <p>It is read in this tab, and is not uploaded. Either command writes one:</p>
          <code>preamble eval --prompt NAME --out report.json</code>
          <code>preamble compare NAME@v1 NAME@v2 --out report.json</code>
        </div>
      </FileDrop>
    </Page>
  );
}

function ReportView({ report, layers, simulatedNotice }: OpenReport): VNode {
  const [search] = useSearch();
  useKeptScroll(true);
  const remarks = (
    <>
      {report.simulated && <Notice tone="warn">{simulatedNotice}</Notice>}
      {report.kind === "eval" && report.incomplete && (
        <Notice tone="warn">Incomplete: {report.incomplete}</Notice>
      )}
      <Gates gates={report.gates} />
      {report.kind === "eval" && <Notes notes={report.notes} />}
    </>
  );
  if (report.kind === "comparison") {
    return (
      <>
        {remarks}
        <Changes comparison={report} layers={layers} />
      </>
    );
  }

  const tabs = ["Fields", "Layers", "Cases", ...(report.comparison ? ["Changes"] : [])];
  // After Back or a reload, the address may name a tab of another report.
  const tab = tabs.map((name) => name.toLowerCase()).find((name) => name === search.tab) ?? "fields";
  return (
    <>
      {remarks}

      <Tabs
        label="Report"
        tabs={tabs.map((name) => [
          name,
          address("/evals", { tab: name.toLowerCase() }),
          tab === name.toLowerCase(),
        ])}
      />
      {tab !== "changes" && <EvalSummary report={report} />}
      {tab === "fields" && <FieldScores report={report} />}
      {tab === "layers" && <Layers report={report} layers={layers} />}
      {tab === "cases" && <Cases report={report} />}
      {tab === "changes" && report.comparison && <Changes comparison={report.comparison} layers={layers} />}
    </>
  );
}
