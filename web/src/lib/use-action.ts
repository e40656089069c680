import { useCallback, useRef, useState } from "preact/hooks";

export interface Action {
  isPending: boolean;
  error?: Error;
  /** Ignored while the previous task is pending. A task that is aborted leaves no error. */
  run: (task: () => Promise<unknown>) => void;
  clearError: () => void;
}

export function useAction(): Action {
  const [state, setState] = useState<{ isPending: boolean; error?: Error }>({ isPending: false });
  const isRunning = useRef(false);
  const finishTask = (error?: Error) => {
    isRunning.current = false;
    setState({ isPending: false, error: error?.name === "AbortError" ? undefined : error });
  };
  const run = (task: () => Promise<unknown>) => {
    if (isRunning.current) return;
    isRunning.current = true;
    setState({ isPending: true });
    task().then(
      () => finishTask(),
      (error: unknown) => finishTask(error as Error),
    );
  };
  const clearError = useCallback(() => setState(({ isPending }) => ({ isPending })), []);
  return { ...state, run, clearError };
}
