import { api } from "../../api/client";
import type { Schema } from "../../api/types";
import { bindField } from "../../lib/form";
import { useDraft, useDraftForm } from "../../lib/use-draft";
import { ActionButton } from "../../ui/button";
import { TextField } from "../../ui/fields";

/** The daemon's default OpenAI-compatible server. This is not a form element, because it appears inside one. */
export function LlmServerFields({ server, onSaved }: { server: Schema<"Settings">["llm"]; onSaved: () => void }) {
  const form = useDraftForm("llm-server", {
    url: server?.url ?? "",
    model: server?.model ?? "",
    embeddingModel: server?.embedding_model ?? "",
  });
  const [key, setKey, clearKey] = useDraft("llm-key", "", { isPersistent: false });
  const { url, model, embeddingModel } = form.values;
  const storeServer = async (llm: Schema<"SettingsChange">["llm"]) => {
    await api.patch("settings", {}, { body: { llm } });
    form.reset();
    clearKey();
    onSaved();
  };
  const hasChanges = Object.keys(form.changes).length > 0 || key !== "";
  return (
    <>
      <div class="field-grid">
        <TextField
          label="Address of the model server"
          placeholder="http://127.0.0.1:8080/v1"
          {...bindField(form, "url")}
        />
        <TextField label="Model" {...bindField(form, "model")} />
        <TextField label="Embedding model" placeholder="Optional" {...bindField(form, "embeddingModel")} />
        <TextField
          label="Key of the model server"
          type="password"
          placeholder={server?.has_key ? "Saved. Type to replace it" : "Optional"}
          value={key}
          onChange={setKey}
        />
      </div>
      <div class="row">
        <ActionButton
          disabled={!hasChanges || !url.trim()}
          task={() =>
            storeServer({
              url: url.trim(),
              model: model.trim() || null,
              embedding_model: embeddingModel.trim() || null,
              key: key.trim() || undefined,
            })
          }
        >
          Save the server
        </ActionButton>
        {server && <ActionButton task={() => storeServer(null)}>Remove the server</ActionButton>}
      </div>
    </>
  );
}
