import { useState } from "preact/hooks";
import type { Source } from "../../api/types";
import { formatQuantity } from "../../lib/format";
import { useDraft } from "../../lib/use-draft";
import { ActionButton } from "../../ui/button";
import { ErrorNotice, Notice } from "../../ui/feedback";
import { RadioGroup, TextArea, type Option } from "../../ui/fields";
import { ImportProblems, ReferenceFileInput } from "./reference-files";
import { REFERENCE_FORMATS, type ReferenceFile } from "./references";
import { SeedList } from "./seed-list";
import { createEntry } from "./seed-rows";
import { SeedSearch } from "./seed-search";
import { SessionLinks } from "./session-links";
import type { Seeds } from "./use-seeds";

type InputMethod = "paste" | "file" | "search" | "links";

interface Props {
  seeds: Seeds;
  /** A session whose links are offered first. */
  linksSession?: string | null;
  /** Receives the records that a file labels as not relevant. They are not used as seeds. */
  onExcluded?: (files: ReferenceFile[]) => void;
}

function listInputMethods({ kind, can_search }: Source) {
  const methods: Option<InputMethod>[] = [
    { value: "paste", name: "Paste" },
    { value: "file", name: "From a file" },
  ];
  if (can_search) methods.push({ value: "search", name: "Find one" });
  if (kind === "website") methods.push({ value: "links", name: "From a session" });
  return methods;
}

function PasteInput({ seeds }: Props) {
  return (
    <div class="field-row">
      <TextArea
        label="Seeds, one on each line"
        hint={seeds.source.ids}
        placeholder={seeds.source.example ?? undefined}
        value={seeds.pastedText}
        onChange={seeds.setPastedText}
      />
      <ActionButton disabled={!seeds.pastedText.trim()} task={seeds.addPastedText}>
        Add
      </ActionButton>
    </div>
  );
}

function SeedFileInput({ seeds, onExcluded }: Props) {
  const [excludedCount, setExcludedCount] = useState(0);
  const addFiles = (files: ReferenceFile[]) => {
    const records = files.flatMap((file) => file.records);
    const excludedFiles = files
      .map((file) => ({ ...file, records: file.records.filter(({ label }) => label === "other"), problems: [] }))
      .filter((file) => file.records.length > 0);
    setExcludedCount(excludedFiles.flatMap((file) => file.records).length);
    onExcluded?.(excludedFiles);
    seeds.setProblems(files.flatMap((file) => file.problems));
    seeds.addEntries(records.filter(({ label }) => label !== "other").map((record) => createEntry(record)));
  };
  return (
    <>
      <ReferenceFileInput
        label="Choose or drop files of seeds"
        hint={
          seeds.source.kind === "papers" ? REFERENCE_FORMATS : "One seed on each line, or a CSV file with an id column"
        }
        onRead={addFiles}
      />
      {excludedCount > 0 && (
        <Notice>
          The file marks {formatQuantity(excludedCount, "record")} as not relevant. Those are not seeds
          {onExcluded && ", and count as already screened"}.
        </Notice>
      )}
    </>
  );
}

export function SeedPicker(props: Props) {
  const { seeds, linksSession } = props;
  const methods = listInputMethods(seeds.source);
  const [selectedMethod, setMethod] = useDraft<InputMethod>(
    `${seeds.draftKey}:method:${linksSession ?? ""}`,
    linksSession ? "links" : "paste",
  );
  const method = methods.some(({ value }) => value === selectedMethod) ? selectedMethod : "paste";
  return (
    <>
      <RadioGroup variant="segments" label="How to add seeds" options={methods} value={method} onChange={setMethod} />
      {(method === "paste" || seeds.pastedText) && <PasteInput seeds={seeds} />}
      {method === "file" && <SeedFileInput {...props} />}
      {method === "search" && <SeedSearch seeds={seeds} />}
      {method === "links" && <SessionLinks seeds={seeds} initialSession={linksSession} />}
      <ErrorNotice error={seeds.error} />
      <ImportProblems problems={seeds.problems} />
      <SeedList seeds={seeds} />
    </>
  );
}
