import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import type { DecisionLabel } from "../../api/types";
import { ErrorNotice } from "../../ui/feedback";
import { Icon, type IconName } from "../../ui/icon";
import { JudgmentView } from "../nodes/judgment";
import { RecordView } from "../nodes/record";
import { useSession } from "../session/context";
import type { Queue } from "./use-queue";

interface Command {
  name: string;
  icon: IconName;
  /** The button shows the first. */
  keys: string[];
  className?: string;
  /** Undefined while the command is unavailable. */
  run?: () => void;
}

function useKeyboardShortcuts(commands: Pick<Command, "keys" | "run">[]) {
  useLayoutEffect(() => {
    const handleKeyDown = (event: KeyboardEvent) => {
      const isTyping = event.target instanceof Element && event.target.closest("input, textarea, select");
      // A held key must not label records that nobody has read.
      const isIgnored = event.repeat || event.ctrlKey || event.metaKey || event.altKey;
      if (isTyping || isIgnored || document.querySelector("dialog")) return;
      const run = commands.find(({ keys }) => keys.includes(event.key.toUpperCase()))?.run;
      if (!run) return;
      event.preventDefault();
      run();
    };
    addEventListener("keydown", handleKeyDown);
    return () => removeEventListener("keydown", handleKeyDown);
  });
}

interface Props {
  queue: Queue;
  canSkip?: boolean;
  /** Shown while there is no record. */
  children: ComponentChildren;
}

/** One record, with the buttons and keys that decide on it. */
export function Screening({ queue, canSkip, children }: Props) {
  const { node, decide } = queue;
  const section = useRef<HTMLElement>(null);
  const noteInput = useRef<HTMLInputElement>(null);
  const bindLabel = (label: DecisionLabel, reason?: string) => decide && (() => decide(label, reason));
  const { status, spec } = useSession();
  const reasonCommands = (spec.exclusion_reasons ?? []).map((name, index) => ({
    name,
    keys: [String(index + 1)],
    run: bindLabel("other", name),
  }));
  const maybeCommand: Command = { name: "Maybe", icon: "question", keys: ["M"], run: bindLabel("maybe") };
  const skipCommand: Command = { name: "Skip", icon: "skip", keys: ["S"], run: bindLabel("skip") };
  const commands: Command[] = [
    { name: "Relevant", icon: "check", keys: ["Y", "T"], className: "target", run: bindLabel("target") },
    { name: "Not relevant", icon: "cross", keys: ["N", "O"], className: "other", run: bindLabel("other") },
    ...(status.judge === "human" ? [maybeCommand] : []),
    ...(canSkip ? [skipCommand] : []),
    { name: "Undo", icon: "undo", keys: ["U"], run: queue.undo },
    { name: "Note", icon: "note", keys: ["C"], className: "note", run: node && (() => noteInput.current?.focus()) },
  ];
  useKeyboardShortcuts([...commands, ...reasonCommands]);

  // Each record is read from its start. Where the page's heading takes a third of the screen, it scrolls away.
  useLayoutEffect(() => {
    const top = section.current?.getBoundingClientRect().top ?? 0;
    if (node?.id !== undefined && (top < 0 || top > innerHeight / 3)) section.current?.scrollIntoView();
  }, [node?.id]);

  return (
    <section ref={section} class="card screening" aria-label="Record to judge">
      <div class="record-area" aria-live="polite">
        {node ? <RecordView node={node} /> : children}
        {node?.judgment?.answer === "unsure" && <JudgmentView judgment={node.judgment} />}
      </div>
      <div class="decision-bar">
        <ErrorNotice error={queue.error} onRetry={queue.retry} />
        <input
          ref={noteInput}
          aria-label="Note on this record"
          placeholder="A note on this record (C)"
          disabled={!node}
          value={queue.note}
          onInput={(event) => queue.setNote(event.currentTarget.value)}
          onKeyDown={(event) => {
            if (!event.isComposing && ["Enter", "Escape"].includes(event.key)) event.currentTarget.blur();
          }}
        />
        {reasonCommands.length > 0 && (
          <div class="reasons" role="group" aria-label="Exclude with a reason">
            {reasonCommands.map(({ name, keys, run }) => (
              <button
                key={name}
                type="button"
                disabled={!run}
                aria-label={name}
                aria-keyshortcuts={keys[0]}
                onClick={run}
              >
                {name}
                <kbd data-key={keys[0]} />
              </button>
            ))}
          </div>
        )}
        <div class="buttons">
          {commands.map(({ name, icon, keys, className, run }) => (
            <button
              key={name}
              type="button"
              class={className}
              disabled={!run}
              aria-label={name}
              aria-keyshortcuts={keys[0]}
              onClick={run}
            >
              <Icon name={icon} />
              <span>{name}</span>
              <kbd data-key={keys[0]} />
            </button>
          ))}
        </div>
      </div>
    </section>
  );
}
