import type { DashboardPage } from "../dashboard-page.ts";

export default async function testEmbeddings(
  dashboard: DashboardPage,
  { file, serverUrl }: { file: string; serverUrl: string },
) {
  await dashboard.signIn("settings");
  await dashboard.getField("Address of the model server").fill(serverUrl);
  await dashboard.getField("Embedding model").fill("tiny");
  await dashboard.clickButton("Save the server");
  await dashboard.waitForText("Remove the server");

  await dashboard.page.goto(dashboard.page.url().replace("#/settings", "#/new/review"));
  await dashboard.page.getByRole("checkbox", { name: "OpenAlex" }).uncheck();
  await dashboard.getField("Choose or drop files of search results").setInputFiles(file);
  await dashboard.waitForText("100 records");
  await dashboard.getField("What are you looking for?").fill("Mustelids.");
  await dashboard.waitForText(`are sent to ${serverUrl}`);
  await dashboard.page.getByRole("checkbox", { name: "Also compare texts by their meaning" }).check();
  await dashboard.checkPage("new-review-embeddings");
  await dashboard.clickButton("Start");
  await dashboard.waitForText(/otter|badger|stoat|weasel|marten|polecat/);
}
