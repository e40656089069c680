import { useState } from "preact/hooks";
import { ActionButton } from "./button";

export function CopyButton({ text, children }: { text: string; children: string }) {
  const [copiedText, setCopiedText] = useState<string>();
  // Browsers offer the clipboard only on HTTPS and on loopback addresses.
  if (!isSecureContext) return null;
  return (
    <ActionButton task={() => navigator.clipboard.writeText(text).then(() => setCopiedText(text))}>
      {copiedText === text ? "Copied" : children}
    </ActionButton>
  );
}
