import { useState } from "preact/hooks";
import { api } from "../../api/client";
import type { Schema } from "../../api/types";
import { useAction } from "../../lib/use-action";
import { useDraft } from "../../lib/use-draft";
import { useQuery } from "../../lib/use-query";
import { ActionButton, Button } from "../../ui/button";
import { CopyButton } from "../../ui/copy-button";
import { requestConfirmation } from "../../ui/dialog";
import { ErrorNotice, Notice } from "../../ui/feedback";
import { Form, TextField } from "../../ui/fields";
import { Card, Disclosure } from "../../ui/layout";

type Invitation = Schema<"ReviewerToken">;

function InvitationNotice({ name, token }: Invitation) {
  const link = new URL(`#token=${token}`, location.href).href;
  return (
    <Notice action={<CopyButton text={link}>Copy the link</CopyButton>}>
      Send this link to {name}. It is not shown again.
      <p>
        <code>{link}</code>
      </p>
    </Notice>
  );
}

interface RowProps {
  reviewer: Schema<"Reviewer">;
  onChanged: (invitation?: Invitation) => void;
}

function ReviewerRow({ reviewer: { id, name, active }, onChanged }: RowProps) {
  const confirmRevocation = (confirmLabel: string) =>
    requestConfirmation({
      title: `Invalidate the link of ${name}?`,
      message: <p>Their present link stops working. Their decisions are kept.</p>,
      confirmLabel,
      cancelLabel: "Keep it",
    });
  const rotateToken = async () => {
    if (!active || (await confirmRevocation("Replace it"))) onChanged(await api.post("reviewers/{id}/rotate", { id }));
  };
  const revokeToken = async () => {
    if (await confirmRevocation("Revoke it")) await api.delete("reviewers/{id}", { id }).then(() => onChanged());
  };
  return (
    <li>
      <div dir="auto">
        {name} {!active && <span class="tag">Revoked</span>}
      </div>
      <ActionButton task={rotateToken}>New link</ActionButton>
      {active && <ActionButton task={revokeToken}>Revoke</ActionButton>}
    </li>
  );
}

export function Reviewers() {
  const query = useQuery("reviewers", {});
  const reviewers = query.data?.reviewers ?? [];
  const [name, setName, clearName] = useDraft("reviewer-name", "");
  const [invitation, setInvitation] = useState<Invitation>();
  const action = useAction();
  const showChange = (newInvitation?: Invitation) => {
    setInvitation(newInvitation);
    query.refetch();
  };
  const inviteReviewer = async () => {
    showChange(await api.post("reviewers", {}, { body: { name: name.trim() } }));
    clearName();
  };
  return (
    <Card title="Other people">
      <Disclosure title="Screen with other reviewers" isOpen={reviewers.length > 0}>
        <p class="hint">A reviewer can read and screen every session, and can change nothing else.</p>
        <Form action={action} onSubmit={inviteReviewer}>
          <div class="field-row">
            <TextField label="Name of the reviewer" required value={name} onChange={setName} />
            <Button>Invite</Button>
          </div>
          <ErrorNotice error={action.error} />
        </Form>
        {invitation && <InvitationNotice {...invitation} />}
        <ul class="list">
          {reviewers.map((reviewer) => (
            <ReviewerRow key={reviewer.id} reviewer={reviewer} onChanged={showChange} />
          ))}
        </ul>
      </Disclosure>
    </Card>
  );
}
