import { Store } from "../store.ts";

export type Theme = "light" | "dark";

const NAME = "preamble.theme";
const system = matchMedia("(prefers-color-scheme: dark)");

function systemTheme(): Theme {
  return system.matches ? "dark" : "light";
}

function current(): Theme {
  const chosen = localStorage.getItem(NAME);
  return chosen === "light" || chosen === "dark" ? chosen : systemTheme();
}

export const theme = new Store(current());

function apply(): void {
  document.documentElement.style.colorScheme = current();
  theme.set(current());
}

/** Choosing the system's own theme goes back to following the system. */
export function chooseTheme(chosen: Theme): void {
  if (chosen === systemTheme()) localStorage.removeItem(NAME);
  else localStorage.setItem(NAME, chosen);
  apply();
}

system.addEventListener("change", apply);
addEventListener("storage", apply);
apply();
