import type { DashboardPage } from "../dashboard-page.ts";

export default async function testLlmJudge(
  dashboard: DashboardPage,
  { file, serverUrl }: { file: string; serverUrl: string },
) {
  await dashboard.signIn("new/review");
  await dashboard.page.getByRole("checkbox", { name: "OpenAlex" }).uncheck();
  await dashboard.getField("Choose or drop files of search results").setInputFiles(file);
  await dashboard.waitForText("4 records");
  await dashboard.selectRadio("A language model");
  await dashboard.getField("Address of the model server").fill(serverUrl);
  await dashboard.getField("Model").fill("tiny");
  await dashboard.clickButton("Save the server");
  await dashboard.waitForText(`are sent to ${serverUrl}`);
  await dashboard.getField("Criteria").fill("Studies of otters.");
  await dashboard.waitForText(/Expect about \d+ tokens .* for 4 records/);
  await dashboard.clickButton("Try them on 4 records");
  await dashboard.waitForText("About otter?", dashboard.page.getByRole("list", { name: "Results of the trial" }));
  await dashboard.checkPage("new-review-llm");
  await dashboard.clickButton("Start");
  await dashboard.waitForText("Stopped.");

  await dashboard.openTab("Adjust");
  await dashboard.getField("Criteria").fill("Studies of herons.");
  await dashboard.page.getByRole("checkbox", { name: "Judge the 4 fetched records again" }).check();
  await dashboard.checkPage("adjust-llm");
  await dashboard.clickButton("Change the judge");
  await dashboard.waitForText("The judge is changed.");
  await dashboard.openTab("Results");
  await dashboard.clickButton("Heron survey 1");
  await dashboard.waitForText("About heron?", dashboard.getDialog());
  await dashboard.clickButton("Close");
  await dashboard.openTab("Review", "Spot check");
  await dashboard.waitForText("Recall of the judge");
}
