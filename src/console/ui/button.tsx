import type { ComponentChildren, VNode } from "preact";
import { Icon, type IconName } from "./icon.tsx";

interface Look {
  tone?: "primary" | "danger" | "quiet";
  icon?: IconName;
  children?: ComponentChildren;
}

interface ButtonProps extends Look {
  type?: "submit" | "button";
  /** Unlike `disabled`, it keeps the focus. */
  busy?: boolean;
  disabled?: boolean;
  title?: string;
  "aria-label"?: string;
  "aria-expanded"?: boolean;
  onClick?: () => void;
}

export function Button({
  tone,
  icon,
  busy,
  type = "button",
  children,
  onClick,
  ...rest
}: ButtonProps): VNode {
  return (
    <button
      type={type}
      class="button"
      data-tone={tone}
      aria-busy={busy}
      onClick={() => onClick?.()}
      {...rest}
    >
      {icon && <Icon name={icon} />}
      {children}
    </button>
  );
}

export function IconButton({ label, ...rest }: ButtonProps & { label: string; icon: IconName }): VNode {
  return <Button tone="quiet" aria-label={label} title={label} {...rest} />;
}

export function LinkButton({ href, tone, icon, children }: Look & { href: string }): VNode {
  return (
    <a class="button" data-tone={tone} href={href}>
      {icon && <Icon name={icon} />}
      {children}
    </a>
  );
}
