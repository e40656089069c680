// The criteria of the llm judge, with where the records go, what they cost, and a trial.
import { useEffect, useState } from "preact/hooks";
import { api } from "../../api/client";
import type { Reference, Schema } from "../../api/types";
import { formatCount, formatQuantity, formatValue } from "../../lib/format";
import { useDebouncedText } from "../../lib/use-debounced";
import { useQuery } from "../../lib/use-query";
import { ActionButton } from "../../ui/button";
import { ErrorNotice, Notice, QueryView } from "../../ui/feedback";
import { TextArea } from "../../ui/fields";
import { JudgmentView } from "../nodes/judgment";
import { LlmServerFields } from "../settings/llm-server";

export const MAX_TRIAL_RECORDS = 10;

/** Without `url` and `model`, the judge uses the server of the settings. */
type Judge = Schema<"LlmJudge">;

interface Props {
  judge: Judge;
  onCriteriaChange: (criteria: string) => void;
  trialRecords: Reference[];
  /** How many records may be judged; null if nothing limits that. */
  maxRecordCount: number | null;
}

/** A trial without records sends nothing to the model server. */
function TokenEstimate({ judge, maxRecordCount }: Props) {
  const judgeJson = useDebouncedText(JSON.stringify(judge));
  const [outcome, setOutcome] = useState<{ tokens?: number; error?: Error }>({});
  useEffect(() => {
    const controller = new AbortController();
    api.post("judges/trial", {}, { body: { judge: JSON.parse(judgeJson) as Judge }, signal: controller.signal }).then(
      (trial) => setOutcome({ tokens: trial.expected_tokens_per_record }),
      (error: unknown) => setOutcome(controller.signal.aborted ? {} : { error: error as Error }),
    );
    return () => controller.abort();
  }, [judgeJson]);
  if (outcome.tokens === undefined) return <ErrorNotice error={outcome.error} />;
  return (
    <p>
      Expect about {formatQuantity(outcome.tokens, "token")} for a record of an abstract's length
      {maxRecordCount !== null &&
        `, so about ${formatCount(outcome.tokens * maxRecordCount)} for ${formatQuantity(maxRecordCount, "record")}`}
      .
    </p>
  );
}

function CriteriaTrial({ judge, trialRecords }: Props) {
  const [trial, setTrial] = useState<Schema<"Trial"> & { criteria: string; records: Reference[] }>();
  if (trialRecords.length === 0) return <p class="hint">With some records at hand, you can try the criteria here.</p>;
  const runTrial = async () => {
    const result = await api.post("judges/trial", {}, { body: { judge, records: trialRecords } });
    setTrial({ ...result, criteria: judge.criteria, records: trialRecords });
  };
  return (
    <>
      <div class="row">
        <ActionButton task={runTrial}>Try them on {formatQuantity(trialRecords.length, "record")}</ActionButton>
        {trial && (
          <span class="hint">
            The trial used {formatQuantity(trial.tokens, "token")}
            {trial.criteria !== judge.criteria && ", with the earlier criteria"}.
          </span>
        )}
      </div>
      {trial && (
        <ol class="list compact" aria-label="Results of the trial">
          {trial.results.map(({ judgment, error }, index) => (
            <li key={index}>
              <div>
                <p dir="auto">{formatValue(trial.records[index]?.title ?? trial.records[index]?.id)}</p>
                {judgment ? <JudgmentView judgment={judgment} /> : <p class="hint">No answer: {error}</p>}
              </div>
            </li>
          ))}
        </ol>
      )}
    </>
  );
}

export function LlmFields(props: Props) {
  const { judge, onCriteriaChange } = props;
  const settings = useQuery("settings", {});
  return (
    <>
      <TextArea
        label="Criteria"
        required
        placeholder="Randomized trials of insulin pumps in children. Exclude reviews and animal studies."
        hint="Records that the model is unsure about are left for you to decide."
        value={judge.criteria}
        onChange={onCriteriaChange}
      />
      <QueryView query={settings}>
        {({ llm }) => {
          const url = judge.url ?? llm?.url;
          if (url === undefined) return <LlmServerFields server={llm} onSaved={settings.refetch} />;
          return (
            <>
              <Notice>
                The criteria and each record's text are sent to <strong>{url}</strong>.{" "}
                {!judge.url && <a href="#/settings">Change the server</a>}
              </Notice>
              {judge.criteria.trim() && (
                <>
                  <TokenEstimate {...props} />
                  <CriteriaTrial {...props} />
                </>
              )}
            </>
          );
        }}
      </QueryView>
    </>
  );
}
