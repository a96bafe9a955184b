import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import { useLocation } from "preact-iso/router";
import { useStore } from "../store.ts";
import { IconButton } from "../ui/button.tsx";
import { Dialog } from "../ui/dialog.tsx";
import { Icon, type IconName } from "../ui/icon.tsx";
import { type Right, signOut, useAccess } from "./access.ts";
import { chooseTheme, theme } from "./theme.ts";

type Link = [label: string, href: string, icon: IconName, needs?: Right];

const SECTIONS: Record<string, Link[]> = {
  Build: [
    ["Connect", "/connect", "plug", "read"],
    ["Prompts", "/prompts", "prompt", "read"],
    ["Playground", "/playground", "play"],
    ["Evidence", "/evidence", "quote", "run"],
    ["Evals", "/evals", "checklist"],
  ],
  Observe: [
    ["Usage", "/usage", "chart", "read"],
    ["Runs", "/runs", "list", "read"],
    ["Batches", "/batches", "layers", "read"],
    ["Alarms", "/alarms", "bell", "read"],
    ["Sessions", "/sessions", "chat", "read"],
  ],
  Manage: [
    ["Agents", "/agents", "agent", "read"],
    ["Keys", "/keys", "key", "admin"],
    ["Users", "/users", "user", "read"],
    ["Activity", "/activity", "clock", "read"],
    ["Settings", "/settings", "sliders"],
  ],
};

export function Sidebar(): VNode {
  const { account, can } = useAccess();
  const { path } = useLocation();
  const [open, setOpen] = useState(false);
  const [signingOut, setSigningOut] = useState(false);
  const other = useStore(theme) === "dark" ? "light" : "dark";
  useEffect(() => setOpen(false), [path]);

  return (
    <header class="sidebar" data-open={open}>
      <div class="brand">
        <img src="/icon.svg" alt="" width={22} height={22} />
        <strong class="grow">Preamble</strong>
        <IconButton
          label="Menu"
          icon={open ? "close" : "menu"}
          aria-expanded={open}
          onClick={() => setOpen(!open)}
        />
      </div>
      <nav aria-label="Main">
        {Object.entries(SECTIONS).map(([title, links]) => (
          <div key={title} class="nav-section">
            <span>{title}</span>
            {links
              .filter(([, , , needs]) => !needs || can(needs))
              .map(([label, href, icon]) => (
                <a key={href} href={href} aria-current={path.startsWith(href) ? "page" : undefined}>
                  <Icon name={icon} />
                  {label}
                </a>
              ))}
          </div>
        ))}
      </nav>
      <div class="identity">
        <div class="grow">
          <div class="clip">{account.name}</div>
          <div class="muted small">{account.key.admin ? "Admin key" : account.key.scopes.join(", ")}</div>
        </div>
        <IconButton label={`Use the ${other} theme`} icon={other} onClick={() => chooseTheme(other)} />
        <IconButton label="Sign out" icon="exit" onClick={() => setSigningOut(true)} />
      </div>
      {signingOut && (
        <Dialog
          title="Sign out?"
          confirm="Sign out"
          readOnly
          onConfirm={async () => signOut()}
          onClose={() => setSigningOut(false)}
        >
          <p>This tab forgets your key, and any drafts and unsent text.</p>
        </Dialog>
      )}
    </header>
  );
}
