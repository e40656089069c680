import { useEffect, useRef, useState } from "preact/hooks";
import { api, connectionStore } from "../../api/client";
import type { Reply } from "../../api/routes";
import type { DecisionLabel, SessionNode } from "../../api/types";
import { useStore } from "../../lib/store";
import { useAction } from "../../lib/use-action";
import { useDraft } from "../../lib/use-draft";
import { useSession } from "../session/context";
import { getChangedNote, useDecide } from "./use-decide";

type QueueRoute = "sessions/{session}/review" | "sessions/{session}/spot-check";

/** Each function is undefined while it does not apply. */
export interface Queue {
  node?: SessionNode;
  note: string;
  error?: Error;
  setNote: (text: string) => void;
  retry?: () => void;
  decide?: (label: DecisionLabel, reason?: string) => void;
  undo?: () => void;
}

interface UndoEntry {
  /** The node with the decision that an undo restores. */
  node: SessionNode;
  label: DecisionLabel;
}

/**
 * Presents one record at a time. The next one is requested only after a decision is stored, so its rank reflects that
 * decision. A record is never replaced while it is displayed. `selectNode` chooses it from the route's reply.
 */
export function useQueue<R extends QueueRoute>(
  route: R,
  selectNode: (reply: Reply<"get", R>) => SessionNode | undefined,
) {
  const { params, href, version } = useSession();
  const sendDecision = useDecide();
  const action = useAction();
  const [reply, setReply] = useState<Reply<"get", R>>();
  const [queuedNode, setQueuedNode] = useState<SessionNode>();
  const [undoStack, setUndoStack] = useState<UndoEntry[]>([]);
  // An unsent note keeps its record on display, also after leaving the page.
  const [draft, setDraft, clearDraft] = useDraft<{ node: SessionNode; note: string } | null>(`${href}:${route}`, null);
  const node = draft?.node ?? queuedNode;
  const note = draft?.note ?? node?.decision?.note ?? "";
  const latestSelectNode = useRef(selectNode);
  latestSelectNode.current = selectNode;

  const showNode = (nextNode?: SessionNode) => {
    clearDraft();
    setQueuedNode(nextNode);
  };
  const loadNextNode = async () => {
    const nextReply = (await api.get<QueueRoute>(route, { ...params, limit: 1 })) as Reply<"get", R>;
    setReply(nextReply);
    showNode(latestSelectNode.current(nextReply));
  };

  // Without a record, the queue is requested again whenever the reply or the selection from it may differ.
  const queueVersion = JSON.stringify([version, useStore(connectionStore), reply && selectNode(reply)?.id]);
  const requestedVersion = useRef("");
  useEffect(() => {
    if (node || action.isPending || requestedVersion.current === queueVersion) return;
    requestedVersion.current = queueVersion;
    action.run(loadNextNode);
  });

  const decideNode = async (current: SessionNode, label: DecisionLabel, reason?: string) => {
    const stored = await sendDecision({
      node: current.id,
      label,
      reason,
      expected_label: current.decision?.label ?? null,
      note: getChangedNote(note, current.decision?.note),
    });
    const decision = { reason: current.decision?.reason, label: stored?.expected_label ?? null, note, at: null };
    if (stored) setUndoStack((stack) => [...stack, { node: { ...current, decision }, label }]);
    await loadNextNode().catch((error: unknown) => {
      showNode();
      throw error;
    });
  };

  const undoDecision = async (entry: UndoEntry) => {
    const { label = null, reason } = entry.node.decision ?? {};
    const stored = await sendDecision({
      node: entry.node.id,
      label,
      reason: label === "other" ? reason : undefined,
      expected_label: entry.label,
    });
    setUndoStack((stack) => stack.slice(0, -1));
    if (stored) showNode(entry.node);
  };

  const lastEntry = undoStack.at(-1);
  return {
    reply,
    node,
    note,
    error: action.error,
    setNote: (text: string) => setDraft(node ? { node, note: text } : null),
    retry: node ? undefined : () => action.run(loadNextNode),
    decide: node && ((label: DecisionLabel, reason?: string) => action.run(() => decideNode(node, label, reason))),
    undo: lastEntry && (() => action.run(() => undoDecision(lastEntry))),
  };
}
