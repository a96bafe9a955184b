import type { VNode } from "preact";
import { useLocation } from "preact-iso/router";
import { Page } from "../ui/page.tsx";
import { PromptEditor } from "./prompt-editor.tsx";

export function NewPrompt(): VNode {
  const { route } = useLocation();
  return (
    <Page title="New prompt" parent={["Prompts", "/prompts"]}>
      <PromptEditor onStored={({ id }) => route(`/prompts/${id}`, true)} />
    </Page>
  );
}
