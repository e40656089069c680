// The contact address and the secrets. The settings page and the form for a new session both ask for them.
import { api } from "../../api/client";
import type { Source } from "../../api/types";
import { useAction } from "../../lib/use-action";
import { useDraft } from "../../lib/use-draft";
import { Button } from "../../ui/button";
import { ErrorNotice } from "../../ui/feedback";
import { TextField } from "../../ui/fields";
import { useCatalog } from "../catalog";

export const WEBHOOK_SECRET_PREFIX = "webhook_";

/** A webhook's secret is named after its origin, as in src/http/secret.c. Returns null if `text` is not a URL. */
export function getWebhookSecretName(text: string) {
  const url = URL.parse(text);
  if (!url?.host) return null;
  const address = url.protocol === "http:" && !url.port ? `${url.host}:80` : url.host;
  return WEBHOOK_SECRET_PREFIX + address.replaceAll(".", "_").replaceAll("-", "__").replace(":", "___");
}

export const getWebhookAddress = (secretName: string) =>
  secretName
    .slice(WEBHOOK_SECRET_PREFIX.length)
    .replace(/___(?=\d+$)/, ":")
    .replaceAll("__", "-")
    .replaceAll("_", ".");

export function ContactField({ savedContact, onSaved }: { savedContact: string; onSaved: () => void }) {
  const [contact, setContact] = useDraft("contact", savedContact);
  const action = useAction();
  const isSaved = contact.trim() === savedContact;
  const saveContact = () =>
    action.run(() => api.patch("settings", {}, { body: { contact: contact.trim() || null } }).then(onSaved));
  return (
    <>
      <div class="field-row">
        <TextField
          label="Contact address"
          placeholder="you@example.org"
          hint="It is sent to the services that you crawl, so that they can reach you. Some require it."
          value={contact}
          onChange={setContact}
          onEnter={saveContact}
        />
        <Button disabled={isSaved} onClick={saveContact}>
          {savedContact && isSaved ? "Saved" : "Save address"}
        </Button>
      </div>
      <ErrorNotice error={action.error} />
    </>
  );
}

interface SecretProps {
  name: string;
  label: string;
  isSet: boolean;
  onSaved: () => void;
}

export function SecretField({ name, label, isSet, onSaved }: SecretProps) {
  const [text, setText, clearText] = useDraft(`secret:${name}`, "", { isPersistent: false });
  const action = useAction();
  const storeSecret = (value: string | null) =>
    action.run(async () => {
      await api.patch("settings", {}, { body: { secrets: { [name]: value } } });
      clearText();
      onSaved();
    });
  const saveSecret = () => {
    if (text.trim()) storeSecret(text.trim());
  };
  return (
    <>
      <div class="field-row">
        <TextField
          label={label}
          type="password"
          placeholder={isSet ? "Saved. Type to replace it" : "Not set"}
          value={text}
          onChange={setText}
          onEnter={saveSecret}
        />
        {isSet && <Button onClick={() => storeSecret(null)}>Remove</Button>}
        <Button disabled={!text.trim()} onClick={saveSecret}>
          Save key
        </Button>
      </div>
      <ErrorNotice error={action.error} />
    </>
  );
}

export function SourceSecrets({ source }: { source: Source }) {
  const { refetch } = useCatalog();
  return source.secrets.map(({ name, title, set }) => (
    <SecretField key={name} name={name} label={`${source.title}: ${title}`} isSet={set} onSaved={refetch} />
  ));
}
