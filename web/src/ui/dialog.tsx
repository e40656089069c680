import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { createStore, useStore } from "../lib/store";
import { ActionButton, Button } from "./button";

interface DialogProps {
  title: string;
  onClose: () => void;
  /** Shows a full-height side panel instead of a centered box. */
  isDrawer?: boolean;
  children: ComponentChildren;
}

export function Dialog({ title, onClose, isDrawer, children }: DialogProps) {
  const dialog = useRef<HTMLDialogElement>(null);
  const closeDialog = () => dialog.current?.close();
  useLayoutEffect(() => dialog.current?.showModal(), []);
  return (
    <dialog
      ref={dialog}
      class={isDrawer ? "drawer" : undefined}
      aria-label={title}
      onClose={onClose}
      onMouseDown={(event) => {
        if (event.target === dialog.current) closeDialog();
      }}
    >
      <div class="stack">
        <div class="heading">
          <h2>{title}</h2>
          <Button variant="subtle" icon="cross" label="Close" onClick={closeDialog} />
        </div>
        {children}
      </div>
    </dialog>
  );
}

interface Confirmation {
  title: string;
  message: ComponentChildren;
  confirmLabel: string;
  cancelLabel: string;
}

const confirmationStore = createStore<(Confirmation & { resolve: (isConfirmed: boolean) => void }) | null>(null);

/** Opens a dialog, and resolves to whether the user confirmed a destructive action. */
export const requestConfirmation = (confirmation: Confirmation) =>
  new Promise<boolean>((resolve) => confirmationStore.set({ ...confirmation, resolve }));

export function ConfirmationHost() {
  const confirmation = useStore(confirmationStore);
  if (!confirmation) return null;
  const closeWith = (isConfirmed: boolean) => () => {
    confirmationStore.set(null);
    confirmation.resolve(isConfirmed);
  };
  return (
    <Dialog title={confirmation.title} onClose={closeWith(false)}>
      {confirmation.message}
      <div class="row">
        <Button onClick={closeWith(false)}>{confirmation.cancelLabel}</Button>
        <Button variant="danger" onClick={closeWith(true)}>
          {confirmation.confirmLabel}
        </Button>
      </div>
    </Dialog>
  );
}

export function DeleteButton(props: { noun: string; consequence: string; onDelete: () => Promise<unknown> }) {
  const confirmAndDelete = async () => {
    const isConfirmed = await requestConfirmation({
      title: `Delete this ${props.noun}?`,
      message: <p>{props.consequence} This cannot be undone.</p>,
      confirmLabel: "Delete for good",
      cancelLabel: "Keep it",
    });
    if (isConfirmed) await props.onDelete();
  };
  return <ActionButton task={confirmAndDelete}>Delete {props.noun}…</ActionButton>;
}
