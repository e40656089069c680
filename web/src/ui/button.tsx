import type { ComponentChildren } from "preact";
import { useAction } from "../lib/use-action";
import { ErrorNotice } from "./feedback";
import { Icon, type IconName } from "./icon";

export interface ButtonProps {
  /** Without it, the button submits its form. */
  onClick?: () => void;
  variant?: "primary" | "subtle" | "danger";
  icon?: IconName;
  /** The accessible name of a button that shows only an icon. */
  label?: string;
  disabled?: boolean;
  isPressed?: boolean;
  /** Exempts the button from the double-click guard. */
  isRepeatable?: boolean;
  children?: ComponentChildren;
}

export function Button({ onClick, variant, icon, label, disabled, isPressed, isRepeatable, children }: ButtonProps) {
  return (
    <button
      type={onClick ? "button" : "submit"}
      class={variant}
      aria-label={label}
      aria-pressed={isPressed}
      title={label}
      disabled={disabled}
      data-repeatable={isRepeatable}
      onClick={onClick}
    >
      {icon && <Icon name={icon} />}
      {children}
    </button>
  );
}

/** A button that runs an asynchronous task, one at a time, and shows its error. */
export function ActionButton({ task, ...props }: Omit<ButtonProps, "onClick"> & { task: () => Promise<unknown> }) {
  const action = useAction();
  return (
    <>
      <Button {...props} onClick={() => action.run(task)} />
      <ErrorNotice error={action.error} />
    </>
  );
}

export function RemoveButton({ name, onClick }: { name: string; onClick: () => void }) {
  return <Button variant="subtle" icon="cross" label={`Remove ${name}`} onClick={onClick} />;
}
