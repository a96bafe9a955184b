export type Attributes = Record<string, string | undefined>;

/** Hears one XML part of a Word file. `path` names the open elements, and ends with the current one. */
export interface XmlListener {
  open(name: string, attributes: Attributes, path: readonly string[]): void;
  read?(text: string, path: readonly string[]): void;
  close?(name: string, path: readonly string[]): void;
}
