import type { ComponentChildren, VNode } from "preact";
import { useId } from "preact/hooks";

interface Labelled {
  label: string;
  /** For a toolbar, where only a screen reader needs the label. */
  bare?: boolean;
  hint?: ComponentChildren;
  /** At the end of the label's line. */
  aside?: ComponentChildren;
  /** What is wrong with the value. It takes the place of the hint. */
  error?: string;
}

interface Control extends Labelled {
  value: string;
  onValue: (value: string) => void;
  name?: string;
  disabled?: boolean;
  required?: boolean;
}

type Wiring = { id: string; "aria-describedby": string | undefined; "aria-invalid": true | undefined };

function Field({
  label,
  bare,
  hint,
  aside,
  error,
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
      {control({
        id,
        "aria-describedby": error || hint ? `${id}-hint` : undefined,
        "aria-invalid": error ? true : undefined,
      })}
      {(error || hint) && (
        <p id={`${id}-hint`} class={error ? "field-error" : "muted small"}>
          {error || hint}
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
  /** Unlike `disabled`, it keeps the focus. */
  readOnly?: boolean;
  /** Offered as the user types. */
  suggestions?: string[];
}

export function TextField({
  label,
  bare,
  hint,
  aside,
  error,
  onValue,
  secret,
  suggestions,
  ...rest
}: TextProps): VNode {
  const control = (wiring: Wiring): VNode => (
    <>
      <input
        {...(secret ? { type: "password" } : { type: "text", list: suggestions && `${wiring.id}-list` })}
        autocomplete="off"
        onInput={(event) => onValue(event.currentTarget.value)}
        {...wiring}
        {...rest}
      />
      {suggestions && (
        <datalist id={`${wiring.id}-list`}>
          {suggestions.map((value) => (
            <option key={value} value={value} />
          ))}
        </datalist>
      )}
    </>
  );
  return <Field {...{ label, bare, hint, aside, error, control }} />;
}

interface AreaProps extends Control {
  rows?: number;
  placeholder?: string;
}

export function AreaField({ label, bare, hint, aside, error, onValue, rows = 3, ...rest }: AreaProps): VNode {
  const control = (wiring: Wiring): VNode => (
    <textarea
      rows={rows}
      style={{ "--rows": rows }}
      onInput={(event) => onValue(event.currentTarget.value)}
      {...wiring}
      {...rest}
    />
  );
  return <Field {...{ label, bare, hint, aside, error, control }} />;
}

export type Option = [value: string, text: string];

export function SelectField({
  label,
  bare,
  hint,
  aside,
  error,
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
  return <Field {...{ label, bare, hint, aside, error, control }} />;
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
