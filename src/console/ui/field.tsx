import type { ComponentChildren, VNode } from "preact";
import { useId } from "preact/hooks";

interface Labelled {
  label: string;
  /** For a toolbar, where only a screen reader needs the label. */
  bare?: boolean;
  hint?: ComponentChildren;
  /** At the end of the label's line. */
  aside?: ComponentChildren;
}

interface Control extends Labelled {
  value: string;
  onValue: (value: string) => void;
  disabled?: boolean;
  required?: boolean;
}

type Wiring = { id: string; "aria-describedby": string | undefined };

function Field({
  label,
  bare,
  hint,
  aside,
  control,
}: Labelled & { control: (wiring: Wiring) => VNode }): VNode {
  const id = useId();
  return (
    <div class="field">
      <div class={bare ? "unseen" : "row"}>
        <label class="grow" for={id}>
          {label}
        </label>
        {aside}
      </div>
      {control({ id, "aria-describedby": hint ? `${id}-hint` : undefined })}
      {hint && (
        <p id={`${id}-hint`} class="muted small">
          {hint}
        </p>
      )}
    </div>
  );
}

interface TextProps extends Control {
  /** Hides what is typed. */
  secret?: boolean;
  inputMode?: "numeric" | "decimal" | "search" | "url";
  placeholder?: string;
  autofocus?: boolean;
}

export function TextField({ label, bare, hint, aside, onValue, secret, ...rest }: TextProps): VNode {
  const control = (wiring: Wiring): VNode => (
    <input
      {...(secret ? { type: "password" } : { type: "text" })}
      autocomplete="off"
      onInput={(event) => onValue(event.currentTarget.value)}
      {...wiring}
      {...rest}
    />
  );
  return <Field {...{ label, bare, hint, aside, control }} />;
}

interface AreaProps extends Control {
  rows?: number;
  placeholder?: string;
}

export function AreaField({ label, bare, hint, aside, onValue, rows = 3, ...rest }: AreaProps): VNode {
  const control = (wiring: Wiring): VNode => (
    <textarea
      rows={rows}
      style={{ "--rows": rows }}
      onInput={(event) => onValue(event.currentTarget.value)}
      {...wiring}
      {...rest}
    />
  );
  return <Field {...{ label, bare, hint, aside, control }} />;
}

export type Option = [value: string, text: string];

export function SelectField({
  label,
  bare,
  hint,
  aside,
  onValue,
  options,
  ...rest
}: Control & { options: Option[] }): VNode {
  // A value from a link or a record may not be on offer, and must not show as another.
  const offered = options.some(([value]) => value === rest.value);
  const control = (wiring: Wiring): VNode => (
    <select onChange={(event) => onValue(event.currentTarget.value)} {...wiring} {...rest}>
      {options.map(([value, text]) => (
        <option key={value} value={value}>
          {text}
        </option>
      ))}
      {!offered && <option value={rest.value}>{rest.value}</option>}
    </select>
  );
  return <Field {...{ label, bare, hint, aside, control }} />;
}

interface CheckProps {
  checked: boolean;
  onChecked: (checked: boolean) => void;
  disabled?: boolean;
  "aria-label"?: string;
  children: ComponentChildren;
}

export function Checkbox({ onChecked, children, ...rest }: CheckProps): VNode {
  return (
    <label class="checkbox">
      <input type="checkbox" onChange={(event) => onChecked(event.currentTarget.checked)} {...rest} />
      <span>{children}</span>
    </label>
  );
}

/** A list with `item` in or out of it, for a group of checkboxes. */
export function toggled<Item>(list: Item[], item: Item, included: boolean): Item[] {
  const others = list.filter((other) => other !== item);
  return included ? [...others, item] : others;
}
