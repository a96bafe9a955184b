import type { VNode } from "preact";
import { useErrorBoundary, useLayoutEffect, useRef } from "preact/hooks";
import { useLocation } from "preact-iso/router";
import { Badge } from "../ui/badge.tsx";
import { ErrorNotice } from "../ui/notice.tsx";
import { Secrets } from "../ui/secret-dialog.tsx";
import { Toast } from "../ui/toast.tsx";
import { useAccess } from "./access.ts";
import { Failures } from "./failures.tsx";
import { Routes } from "./routes.tsx";
import { Sidebar } from "./sidebar.tsx";

const PROVIDER_NOTICES = {
  simulator: ["Simulator", "No model is called. Answers, token counts and costs are simulated."],
  none: ["No provider", "This deployment has no ANTHROPIC_API_KEY, so runs fail."],
};

export function Shell(): VNode {
  const { provider } = useAccess().account;
  const { path } = useLocation();
  const main = useRef<HTMLElement>(null);
  const shown = useRef(path);
  const [fault, recover] = useErrorBoundary();

  // A page load would put the keyboard and a screen reader at the start of the new view, so this does too.
  useLayoutEffect(() => {
    if (shown.current === path) return;
    shown.current = path;
    recover();
    main.current?.focus({ preventScroll: true });
  }, [path]);

  return (
    <div class="shell">
      <a class="skip" href="#view">
        Skip to content
      </a>
      <Sidebar />
      <main id="view" ref={main} tabIndex={-1}>
        {provider !== "anthropic" && (
          <p class="banner">
            <Badge tone="warn">{PROVIDER_NOTICES[provider][0]}</Badge>
            {PROVIDER_NOTICES[provider][1]}
          </p>
        )}
        <Failures />
        {fault ? <ErrorNotice error={fault} retry={recover} /> : <Routes />}
      </main>
      <Secrets />
      <Toast />
    </div>
  );
}
