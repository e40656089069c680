import type { ComponentChildren } from "preact";
import { formatCount, formatQuantity, formatSentence, joinDetails } from "../../lib/format";
import { useAction } from "../../lib/use-action";
import { RemoveButton } from "../../ui/button";
import { ErrorNotice, Notice } from "../../ui/feedback";
import { FileInput } from "../../ui/file-input";
import { parseReferences, type ReferenceFile } from "./references";

const MAX_PROBLEMS = 200;

export function ImportProblems({ problems }: Pick<ReferenceFile, "problems">) {
  if (problems.length === 0) return null;
  return (
    <Notice tone="warning">
      <strong>{formatQuantity(problems.length, "part")} of the input could not be read.</strong> The rest was.
      <ul class="scrollable" tabIndex={0}>
        {problems.slice(0, MAX_PROBLEMS).map(({ line, reason }, index) => (
          <li key={index}>{line === null ? formatSentence(reason) : `Line ${line}: ${reason}`}</li>
        ))}
      </ul>
    </Notice>
  );
}

interface InputProps {
  label: string;
  hint: string;
  onRead: (files: ReferenceFile[]) => unknown;
}

/** Reads any number of reference files. A file that is refused does not affect the others. */
export function ReferenceFileInput({ label, hint, onRead }: InputProps) {
  const action = useAction();
  const readFiles = async (files: File[]) => {
    const parsedFiles: ReferenceFile[] = [];
    const errors: string[] = [];
    for (const file of files)
      await parseReferences(file).then(
        ({ records, problems, has_labels }) =>
          parsedFiles.push({
            name: file.name,
            records,
            problems,
            hasLabels: has_labels,
          }),
        (error: unknown) =>
          errors.push(`The file ${file.name} was not read. ${formatSentence((error as Error).message)}`),
      );
    if (parsedFiles.length > 0) await onRead(parsedFiles);
    if (errors.length > 0) throw new Error(errors.join(" "));
  };
  return (
    <>
      <FileInput
        multiple
        label={label}
        hint={action.isPending ? "Reading…" : hint}
        disabled={action.isPending}
        onFiles={(files) => action.run(() => readFiles(files))}
      />
      <ErrorNotice error={action.error} />
    </>
  );
}

function describeRecords({ records }: ReferenceFile) {
  const { target = [], other = [] } = Object.groupBy(records, ({ label }) => label ?? "none");
  return joinDetails(
    formatQuantity(records.length, "record"),
    target.length > 0 && `${formatCount(target.length)} marked relevant`,
    other.length > 0 && `${formatCount(other.length)} marked not relevant`,
  );
}

interface ListProps {
  label: string;
  hint: string;
  files: ReferenceFile[];
  /** Takes a function, because reading is asynchronous and the list may change meanwhile. */
  setFiles: (update: (files: ReferenceFile[]) => ReferenceFile[]) => void;
  children?: (file: ReferenceFile) => ComponentChildren;
}

/** A file input that adds to a list of files. `children` renders more about each file. */
export function ReferenceFileList({ label, hint, files, setFiles, children }: ListProps) {
  return (
    <>
      <ReferenceFileInput
        label={label}
        hint={hint}
        onRead={(added) => setFiles((previous) => [...previous, ...added])}
      />
      {files.length > 0 && (
        <ul class="list compact">
          {files.map((file, index) => (
            <li key={index}>
              <div class="stack tight">
                <p>
                  <strong>{file.name}</strong> <span class="hint">{describeRecords(file)}</span>
                </p>
                <ImportProblems problems={file.problems} />
                {children?.(file)}
              </div>
              <RemoveButton name={file.name} onClick={() => setFiles((previous) => previous.toSpliced(index, 1))} />
            </li>
          ))}
        </ul>
      )}
    </>
  );
}
