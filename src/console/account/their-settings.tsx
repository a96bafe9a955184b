import type { VNode } from "preact";
import { useEffect } from "preact/hooks";
import type { OwnAccount } from "../../client/index.ts";
import type { Conflict } from "../editor/save-edit.ts";
import { Dialog } from "../ui/dialog.tsx";
import { Notice } from "../ui/notice.tsx";

const SETTINGS: [field: string, label: string, show: (account: OwnAccount) => string][] = [
  ["name", "Name", ({ name }) => name],
  ["webhookUrl", "Webhook", ({ webhookUrl }) => webhookUrl ?? "none"],
  ["keepText", "Keeping text", ({ keepText }) => (keepText ? "on" : "off")],
];

interface Props {
  conflict: Conflict<OwnAccount>;
  answer: (goOn: boolean) => void;
}

/** Asks before a save of the settings that would replace someone else's change. */
export function TheirSettings({ conflict: { base, theirs, contested }, answer }: Props): VNode | null {
  // No setting depends on another, so a change to a different one is no reason to ask.
  const isHarmless = contested.length === 0;
  useEffect(() => {
    if (isHarmless) answer(true);
  }, [theirs]);
  if (isHarmless) return null;
  return (
    <Dialog
      title="Someone else changed the settings"
      confirm="Save anyway"
      onConfirm={async () => answer(true)}
      onClose={() => answer(false)}
    >
      {SETTINGS.filter(([, , show]) => show(base) !== show(theirs)).map(([field, label, show]) => (
        <Notice key={field} tone={contested.includes(field) ? "warn" : "plain"}>
          {label} is now <strong>{show(theirs)}</strong>.{" "}
          {contested.includes(field) ? "Yours replaces it." : "That stays."}
        </Notice>
      ))}
    </Dialog>
  );
}
