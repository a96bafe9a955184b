import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { IconButton } from "./button.tsx";

export function CopyButton({ label, text }: { label: string; text: string }): VNode {
  const [copied, setCopied] = useState(false);
  async function copy(): Promise<void> {
    await navigator.clipboard.writeText(text);
    setCopied(true);
    setTimeout(() => setCopied(false), 1500);
  }
  return <IconButton label={copied ? "Copied" : label} icon={copied ? "check" : "copy"} onClick={copy} />;
}
