// State that lives outside the component tree.
import { useLayoutEffect, useState } from "preact/hooks";

/** Separates the browser storage of daemons that share one origin behind a proxy. */
export const STORAGE_PREFIX = location.pathname.replace(/index\.html$/, "");

export interface Store<Value> extends EventTarget {
  get: () => Value;
  set: (value: Value) => void;
}

export function createStore<Value>(value: Value): Store<Value> {
  const target = new EventTarget();
  return Object.assign(target, {
    get: () => value,
    set(next: Value) {
      if (next === value) return;
      value = next;
      target.dispatchEvent(new Event("change"));
    },
  });
}

/** Renders the component again whenever `target` dispatches `eventName`. */
export function useRenderOnEvent(target: EventTarget, eventName: string) {
  const [, setLastEvent] = useState<Event>();
  useLayoutEffect(() => {
    target.addEventListener(eventName, setLastEvent);
    return () => target.removeEventListener(eventName, setLastEvent);
  }, [target, eventName]);
}

export function useStore<Value>(store: Store<Value>) {
  useRenderOnEvent(store, "change");
  return store.get();
}

export function usePageVisible() {
  useRenderOnEvent(document, "visibilitychange");
  return !document.hidden;
}
