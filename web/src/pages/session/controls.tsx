import { api } from "../../api/client";
import type { Status } from "../../api/types";
import { ActionButton } from "../../ui/button";
import { useSession } from "./context";

export const canStep = (status: Status) => status.state === "paused" || status.waiting?.for === "step";

export function Controls() {
  const { status, params } = useSession();
  if (status.state === "finished") return null;
  const isStopped = status.state === "paused" || status.state === "failed";
  return (
    <>
      {canStep(status) && (
        <ActionButton icon="step" task={() => api.post("sessions/{session}/step", params)}>
          Fetch one
        </ActionButton>
      )}
      <ActionButton
        variant={isStopped ? "primary" : undefined}
        icon={isStopped ? "play" : "pause"}
        task={() => api.post(isStopped ? "sessions/{session}/resume" : "sessions/{session}/pause", params)}
      >
        {isStopped ? "Resume" : "Pause"}
      </ActionButton>
    </>
  );
}
