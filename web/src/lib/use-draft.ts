// Unsubmitted input. It outlives its component, so navigating or reloading loses nothing that was typed or paid for.
import type { FormState } from "./form";
import { createStore, STORAGE_PREFIX, useStore, type Store } from "./store";

const KEY_PREFIX = `spoor-draft:${STORAGE_PREFIX}:`;

interface Draft {
  store: Store<unknown>;
  isPersistent: boolean;
  /** The last attempt to write it. A large value is not serialized again each time the tab is hidden. */
  lastWrite?: { value: unknown; hasFailed: boolean };
}

const drafts = new Map<string, Draft>();

function getDraftStore(key: string, isPersistent: boolean) {
  let draft = drafts.get(key);
  if (!draft) {
    const json = sessionStorage.getItem(KEY_PREFIX + key);
    draft = { store: createStore<unknown>(json === null ? undefined : JSON.parse(json)), isPersistent };
    drafts.set(key, draft);
  }
  return draft.store;
}

/**
 * Like useState, with the value stored under `key`. The third element restores `initial`.
 * With `isPersistent` false the value is not written to sessionStorage, as for a File or a secret.
 */
export function useDraft<Value>(key: string, initial: Value, { isPersistent = true } = {}) {
  const store = getDraftStore(key, isPersistent) as Store<Value | undefined>;
  const setValue = (update: Value | ((previous: Value) => Value)) =>
    store.set(update instanceof Function ? update(store.get() ?? initial) : update);
  return [useStore(store) ?? initial, setValue, () => store.set(undefined)] as const;
}

/** A form whose changed values are a draft. The other values follow `defaults`. */
export function useDraftForm<Values extends object>(key: string, defaults: Values) {
  const [changes, setChanges, reset] = useDraft<Partial<Values>>(key, {});
  const form: FormState<Values> = {
    values: { ...defaults, ...changes },
    update: (newChanges) => setChanges((previous) => ({ ...previous, ...newChanges })),
  };
  return { ...form, changes, reset };
}

function writeDraft(key: string, value: unknown) {
  sessionStorage.removeItem(KEY_PREFIX + key);
  try {
    if (value !== undefined) sessionStorage.setItem(KEY_PREFIX + key, JSON.stringify(value));
    return { value, hasFailed: false };
  } catch {
    return { value, hasFailed: true };
  }
}

/** Writes the drafts to sessionStorage. If one exceeds its quota, the browser asks before leaving the page. */
export function saveDrafts(event: Event) {
  for (const [key, draft] of drafts) {
    const value = draft.isPersistent ? draft.store.get() : undefined;
    if (!draft.lastWrite || draft.lastWrite.value !== value) draft.lastWrite = writeDraft(key, value);
    if (draft.lastWrite.hasFailed) event.preventDefault();
  }
}

export function clearDrafts() {
  drafts.clear();
  for (const key of Object.keys(sessionStorage)) if (key.startsWith(KEY_PREFIX)) sessionStorage.removeItem(key);
}
