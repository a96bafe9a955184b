import type { FunctionComponent, VNode } from "preact";
import { useLayoutEffect } from "preact/hooks";
import { Route, Router, useLocation } from "preact-iso/router";
import { useQuery } from "../hooks/use-query.ts";
import { Empty } from "../ui/empty.tsx";
import { Loaded } from "../ui/loaded.tsx";
import { Page } from "../ui/page.tsx";
import { type Right, useAccess } from "./access.ts";

type Load = () => Promise<FunctionComponent>;

/** Each view is fetched when it is first opened. The first path that matches wins. */
const VIEWS: [path: string, needs: Right | null, load: Load][] = [
  ["/connect", "read", async () => (await import("../connect/connect.tsx")).Connect],
  ["/prompts", "read", async () => (await import("../prompts/prompt-list.tsx")).PromptList],
  ["/prompts/new", "write", async () => (await import("../prompts/prompt-page.tsx")).PromptPage],
  ["/prompts/:id/:tab?", "read", async () => (await import("../prompts/prompt-page.tsx")).PromptPage],
  ["/playground", null, async () => (await import("../playground/playground.tsx")).Playground],
  ["/evidence", "run", async () => (await import("../evidence/evidence.tsx")).Evidence],
  ["/evals", null, async () => (await import("../evals/evals.tsx")).Evals],
  ["/usage", "read", async () => (await import("../usage/usage.tsx")).Usage],
  ["/alarms", "read", async () => (await import("../usage/alarms.tsx")).Alarms],
  ["/runs", "read", async () => (await import("../runs/run-list.tsx")).RunList],
  ["/runs/:id", "read", async () => (await import("../runs/run-page.tsx")).RunPage],
  ["/batches", "read", async () => (await import("../batches/batch-list.tsx")).BatchList],
  ["/batches/:id", "read", async () => (await import("../batches/batch-page.tsx")).BatchPage],
  ["/sessions", "read", async () => (await import("../sessions/session-list.tsx")).SessionList],
  ["/sessions/:agentId/:id?", "read", async () => (await import("../sessions/chat.tsx")).Chat],
  ["/agents", "read", async () => (await import("../agents/agent-list.tsx")).AgentList],
  ["/agents/new", "write", async () => (await import("../agents/agent-page.tsx")).AgentPage],
  ["/agents/:id", "read", async () => (await import("../agents/agent-page.tsx")).AgentPage],
  ["/keys", "admin", async () => (await import("../account/keys.tsx")).Keys],
  ["/users", "read", async () => (await import("../users/users.tsx")).Users],
  ["/activity", "read", async () => (await import("../account/activity.tsx")).Activity],
  ["/settings", null, async () => (await import("../account/settings.tsx")).Settings],
];

const ROUTES = VIEWS.map(([path, needs, load]) => {
  function LazyView(): VNode {
    const { can } = useAccess();
    const view = useQuery(load, []);
    if (needs && !can(needs)) return <Forbidden needs={needs} />;
    // A browser remembers a failed import, and after a deploy the file has another name.
    return <Loaded query={{ ...view, reload: () => location.reload() }}>{(View) => <View />}</Loaded>;
  }
  return <Route key={path} path={path} component={LazyView} />;
});

export function Routes(): VNode {
  return (
    <Router>
      <Route path="/" component={Home} />
      {ROUTES}
      <Route default component={NotFound} />
    </Router>
  );
}

/** An account that has never made a call starts by connecting an app. */
function Home(): VNode {
  const { client, can } = useAccess();
  const { route } = useLocation();
  const start = useQuery(async (signal) => {
    if (!can("read")) return "/playground";
    return (await client.runs.list({ limit: 1 }, { signal })).data.length === 0 ? "/connect" : "/prompts";
  }, []);
  useLayoutEffect(() => {
    if (start.data) route(start.data, true);
  }, [start.data]);
  return <Loaded query={start}>{() => null}</Loaded>;
}

function Forbidden({ needs }: { needs: Right }): VNode {
  return (
    <Page title="No access">
      <Empty icon="key" title="This key cannot open this page">
        Sign in with {needs === "admin" ? "the admin key" : `a key that has the ${needs} scope`}.
      </Empty>
    </Page>
  );
}

function NotFound(): VNode {
  return (
    <Page title="Not found">
      <Empty
        icon="search"
        title="There is no page at this address"
        action={<a href="/">Go to the start</a>}
      />
    </Page>
  );
}
