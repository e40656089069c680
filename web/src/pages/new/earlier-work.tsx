import { useMemo } from "preact/hooks";
import type { Reference } from "../../api/types";
import { bindField } from "../../lib/form";
import { formatCount, formatQuantity } from "../../lib/format";
import { Notice } from "../../ui/feedback";
import { NumberField, Select } from "../../ui/fields";
import { Card, Disclosure } from "../../ui/layout";
import { ReferenceFileList } from "../seeds/reference-files";
import { listMatchKeys, type ReferenceFile } from "../seeds/references";
import type { SeedRow } from "../seeds/seed-rows";
import { getDefaultLabel, listKnownTargets, listPriorLabels, type SessionForm } from "./session-form";

const DEFAULT_LABEL_OPTIONS = [
  { value: "other", name: "not relevant" },
  { value: "target", name: "relevant" },
  { value: "none", name: "not screened: leave them out" },
] as const;

/** Counts the distinct records of the test set, and those that the session knows from the start. */
function countTestSet(testFiles: ReferenceFile[], screenedFiles: ReferenceFile[], seedRows: SeedRow[]) {
  const seeds = seedRows.flatMap(({ reference, result }): Reference[] => [
    reference,
    { id: result?.id, title: result?.title },
  ]);
  const testRecords = listKnownTargets(testFiles);
  const knownKeys = new Set(
    testRecords.length > 0 ? [...seeds, ...listPriorLabels(screenedFiles)].flatMap(listMatchKeys) : [],
  );
  const keyLists = [...new Map(testRecords.map(listMatchKeys).map((keys) => [keys[0], keys])).values()];
  return { total: keyLists.length, known: keyLists.filter((keys) => keys.some((key) => knownKeys.has(key))).length };
}

function TestSetSummary({ form, seedRows }: Props) {
  const [testFiles, screenedFiles] = [form.testSet.files, form.screened.files];
  const { total, known } = useMemo(
    () => countTestSet(testFiles, screenedFiles, seedRows),
    [testFiles, screenedFiles, seedRows],
  );
  if (total === 0) return null;
  if (known === 0) return <p>The test set has {formatQuantity(total, "record")}.</p>;
  return (
    <Notice tone="warning">
      {formatCount(known)} of the test set's {formatQuantity(total, "record")} {known === 1 ? "is" : "are"} among the
      seeds or the screened records. Spoor does not have to find those, so they cannot measure its recall.{" "}
      {known === total
        ? "No test set is left: choose other records."
        : `The other ${formatCount(total - known)} count.`}
    </Notice>
  );
}

interface Props {
  form: SessionForm;
  seedRows: SeedRow[];
}

export function EarlierWork({ form, seedRows }: Props) {
  const { screened, testSet } = form;
  const renderDefaultLabel = (file: ReferenceFile) => {
    const unlabelledCount = file.records.filter(({ label }) => label === null).length;
    return (
      unlabelledCount > 0 && (
        <Select
          label={`The ${formatCount(unlabelledCount)} without a label are`}
          options={DEFAULT_LABEL_OPTIONS}
          value={getDefaultLabel(file)}
          onChange={(defaultLabel) =>
            screened.setFiles((files) => files.with(files.indexOf(file), { ...file, defaultLabel }))
          }
        />
      )
    );
  };
  return (
    <Card title="Work that you have done already" hint="Optional.">
      <Disclosure title="Records that you have screened" isOpen={screened.files.length > 0}>
        <ReferenceFileList
          label="Choose or drop files of screened records"
          hint="Spoor learns from them, and never shows them again. ASReview's labels are read."
          {...screened}
        >
          {renderDefaultLabel}
        </ReferenceFileList>
      </Disclosure>
      <Disclosure title="A test set, to estimate recall" isOpen={testSet.files.length > 0}>
        <ReferenceFileList
          label="Choose or drop files of relevant records"
          hint="They are hidden from the search. The share of them that it finds estimates its recall."
          {...testSet}
        />
        <TestSetSummary form={form} seedRows={seedRows} />
        <NumberField label="Or, if you know it, how many are relevant in all" {...bindField(form, "totalTargets")} />
      </Disclosure>
    </Card>
  );
}
