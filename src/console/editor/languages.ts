import { languages } from "prism-code-editor/prism";
import "prism-code-editor/prism/languages/json";

export type Language = "simple" | "jinja" | "json" | "text";

// For highlighting only: the API decides what is a variable. Each pattern stops at the next opening
// brace or is bounded, so that text full of unclosed tags still takes linear time.
const variable = /\{\{[^{}]*\}\}/;
languages.simple = { variable };
languages.jinja = { comment: /\{#[\s\S]{0,2000}?#\}/, statement: /\{%[^{}]*%\}/, variable };
