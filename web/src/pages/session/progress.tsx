import { useState } from "preact/hooks";
import { Chart } from "../../ui/chart";
import { EmptyState, QueryView } from "../../ui/feedback";
import { RadioGroup } from "../../ui/fields";
import { Card } from "../../ui/layout";
import { useSession, useSessionQuery } from "./context";
import { getSessionName } from "./summary";

const MEASURES = [
  { value: "targets", name: "Count" },
  { value: "recall", name: "Recall" },
] as const;

export function Progress() {
  const { status } = useSession();
  const curve = useSessionQuery("recall", {});
  const [measure, setMeasure] = useState<"targets" | "recall">("targets");
  const name = measure === "recall" ? "Recall" : "Relevant";
  const measureSelector = status.recall !== null && (
    <RadioGroup variant="segments" label="Measure" options={MEASURES} value={measure} onChange={setMeasure} />
  );
  return (
    <Card title="Progress" hint="When the line flattens, little is left nearby." actions={measureSelector}>
      <QueryView query={curve}>
        {({ points }) =>
          points.length < 2 ? (
            <EmptyState title="Nothing to plot yet" />
          ) : (
            <Chart
              title={`${name} against the number fetched`}
              caption={getSessionName(status)}
              fileName={`spoor-session-${status.id}-${measure}`}
              xLabel="Fetched"
              xValues={points.map((point) => point.fetched)}
              series={[{ name, color: "target", values: points.map((point) => point[measure]) }]}
              isPercentage={measure === "recall"}
            />
          )
        }
      </QueryView>
    </Card>
  );
}
