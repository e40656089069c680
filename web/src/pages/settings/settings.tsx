import { setToken } from "../../api/token";
import { useAccess } from "../../lib/access";
import { clearDrafts } from "../../lib/use-draft";
import { useQuery } from "../../lib/use-query";
import { Button } from "../../ui/button";
import { QueryView } from "../../ui/feedback";
import { Card, Page } from "../../ui/layout";
import { useCatalog } from "../catalog";
import { Workers } from "../workers";
import { ContactField, getWebhookAddress, SecretField, SourceSecrets, WEBHOOK_SECRET_PREFIX } from "./credentials";
import { LlmServerFields } from "./llm-server";
import { Reviewers } from "./reviewers";

function Credentials() {
  const settings = useQuery("settings", {});
  const webhookSecrets = settings.data?.secrets.filter((name) => name.startsWith(WEBHOOK_SECRET_PREFIX));
  return (
    <>
      <Card title="Who is crawling">
        <QueryView query={settings}>
          {({ contact }) => <ContactField savedContact={contact ?? ""} onSaved={settings.refetch} />}
        </QueryView>
      </Card>
      <Card title="API keys" hint="A key raises what a service allows you. Once saved, it is never shown again.">
        {useCatalog().sources.map((source) => (
          <SourceSecrets key={source.name} source={source} />
        ))}
        {webhookSecrets?.map((name) => (
          <SecretField
            key={name}
            name={name}
            label={`Webhook at ${getWebhookAddress(name)}`}
            isSet
            onSaved={settings.refetch}
          />
        ))}
      </Card>
      <Card
        title="Language model"
        hint="Any OpenAI-compatible server. It receives records only from the sessions that you have it judge or embed."
      >
        <QueryView query={settings}>
          {({ llm }) => <LlmServerFields server={llm} onSaved={settings.refetch} />}
        </QueryView>
      </Card>
    </>
  );
}

function signOut() {
  clearDrafts();
  setToken(null);
}

export function SettingsPage() {
  const { access, version, reviewer } = useAccess();
  const role = reviewer
    ? `as the reviewer ${reviewer.name}`
    : `with ${access === "full" ? "full" : "read-only"} access`;
  return (
    <Page isNarrow title="Settings">
      {access === "full" && <Credentials />}
      {access === "full" && <Reviewers />}
      <Workers />
      <Card
        title="This browser"
        hint={`Signed in to Spoor ${version}, ${role}.`}
        actions={<Button onClick={signOut}>Sign out</Button>}
      />
    </Page>
  );
}
