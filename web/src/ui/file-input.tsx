import { useState } from "preact/hooks";
import { Icon } from "./icon";

interface Props {
  label: string;
  hint: string;
  multiple?: boolean;
  disabled?: boolean;
  hasFile?: boolean;
  onFiles: (files: File[]) => void;
}

/** A transparent file input covers the whole area, so the browser handles clicks, drops and the keyboard. */
export function FileInput({ label, hint, multiple, disabled, hasFile, onFiles }: Props) {
  const [isDragOver, setDragOver] = useState(false);
  return (
    <div class={isDragOver || hasFile ? "file-input active" : "file-input"}>
      <Icon name={hasFile ? "check" : "upload"} />
      <strong>{label}</strong>
      <small>{hint}</small>
      <input
        type="file"
        multiple={multiple}
        disabled={disabled}
        aria-label={label}
        onDragEnter={() => setDragOver(true)}
        onDragLeave={() => setDragOver(false)}
        onChange={({ currentTarget: input }) => {
          setDragOver(false);
          if (input.files?.length) onFiles([...input.files]);
          input.value = "";
        }}
      />
    </div>
  );
}
