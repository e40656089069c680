import { useEffect, useState } from "preact/hooks";

const DEBOUNCE_MS = 200;

/** Returns `text` once it has not changed for DEBOUNCE_MS. */
export function useDebouncedText(text: string) {
  const [debounced, setDebounced] = useState(text);
  useEffect(() => {
    const timer = setTimeout(() => setDebounced(text), DEBOUNCE_MS);
    return () => clearTimeout(timer);
  }, [text]);
  return debounced;
}
