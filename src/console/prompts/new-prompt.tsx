export { PromptPage as NewPrompt } from "./prompt-page.tsx";
