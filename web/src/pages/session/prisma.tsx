import { useEffect, useState } from "preact/hooks";
import { buildPath, sendRequest } from "../../api/client";
import { CopyButton } from "../../ui/copy-button";
import { createTicketUrl, DownloadButton } from "../../ui/download";
import { ErrorNotice, Spinner } from "../../ui/feedback";
import { Card } from "../../ui/layout";
import { useSession } from "./context";

const ROUTE = "sessions/{session}/export";

async function loadPublication(session: string) {
  const response = await sendRequest("get", buildPath(ROUTE, { session, format: "methods" }));
  return {
    methods: await response.text(),
    diagramUrl: await createTicketUrl(buildPath(ROUTE, { session, format: "prisma.svg" })),
  };
}

/** Both parts describe the session at the time when the page was opened. */
export function PrismaPage() {
  const { params, status } = useSession();
  const [publication, setPublication] = useState<Awaited<ReturnType<typeof loadPublication>>>();
  const [error, setError] = useState<Error>();
  useEffect(() => {
    loadPublication(status.id).then(setPublication, (reason: unknown) => setError(reason as Error));
  }, [status.id]);
  if (!publication) return error ? <ErrorNotice error={error} /> : <Spinner />;
  const downloads = (
    <>
      <DownloadButton route={ROUTE} params={{ ...params, format: "prisma.svg" }}>
        SVG
      </DownloadButton>
      <DownloadButton route={ROUTE} params={{ ...params, format: "prisma" }}>
        CSV for PRISMA2020
      </DownloadButton>
    </>
  );
  return (
    <>
      <Card
        title="PRISMA flow diagram"
        hint="The boxes about full texts are left for you to fill in."
        actions={downloads}
      >
        <div class="table" tabIndex={0}>
          <img
            class="diagram"
            src={publication.diagramUrl}
            alt="The PRISMA flow diagram. Its counts are in the CSV file."
          />
        </div>
      </Card>
      <Card title="Methods paragraph" actions={<CopyButton text={publication.methods}>Copy the text</CopyButton>}>
        <p class="body-text">{publication.methods}</p>
      </Card>
    </>
  );
}
