import assert from "node:assert/strict";
import type { DashboardPage } from "../dashboard-page.ts";

interface Parameters {
  serviceUrl: string;
  slowServiceUrl: string;
  /** Five lines. The fourth is the first paper again, by its PMID. */
  pastedLines: string[];
  expectedTitles: string[];
  seedsAsTestSetFile: string;
  testSetFile: string;
  unknownDoi: string;
  laterDoi: string;
}

async function lookUpPastedLines(dashboard: DashboardPage, parameters: Parameters) {
  await dashboard.expandDetails("API key and more options");
  await dashboard.getField("Another address of the service").fill(parameters.slowServiceUrl);
  await dashboard.getField("Seeds, one on each line").fill(parameters.pastedLines.join("\n"));
  await dashboard.clickButton("Add");
  await dashboard.clickButton("Cancel");
  await dashboard.waitForText("Not yet checked with this source: 5 seeds.");

  await dashboard.getField("Another address of the service").fill(parameters.serviceUrl);
  await dashboard.clickButton("Check them");
  await dashboard.waitForText("4 seeds · 1 repeated");
}

async function assertSeedRows(dashboard: DashboardPage, { pastedLines, expectedTitles }: Parameters) {
  await dashboard.waitForText("4 seeds · 1 repeated");
  const rows = await dashboard.page.getByRole("list", { name: "Seeds" }).getByRole("listitem").allInnerTexts();
  assert.equal(rows.length, pastedLines.length);
  for (const [index, row] of rows.entries())
    for (const expected of [pastedLines[index], expectedTitles[index], index === 3 ? "Same as 1" : "Found"])
      assert.ok(expected && row.includes(expected), `row ${index} lacks "${expected}": ${row}`);
}

async function addTestSets(dashboard: DashboardPage, parameters: Parameters) {
  const input = dashboard.getField("Choose or drop files of relevant records");
  await dashboard.expandDetails("A test set");
  await input.setInputFiles(parameters.seedsAsTestSetFile);
  await dashboard.waitForText("No test set is left");
  await input.setInputFiles(parameters.testSetFile);
  await dashboard.waitForText("The other 10 count.");
}

async function changeSeedsLater(dashboard: DashboardPage, { unknownDoi, laterDoi }: Parameters) {
  const getSeedRow = (text: string) =>
    dashboard.getRegion("Seeds of this session").getByRole("listitem").filter({ hasText: text });
  await dashboard.openTab("Search", "Known papers");
  await dashboard.waitForText("The budget of 4 fetches is spent.");
  await dashboard.getField("Seeds, one on each line").fill(`${laterDoi}\n${unknownDoi}`);
  await dashboard.clickButton("Add to the session");
  await dashboard.waitForText("The budget is spent.", getSeedRow(laterDoi));
  await dashboard.clickButton("Allow 4 fetches more");
  await dashboard.waitForText("Not found", getSeedRow(unknownDoi));
  await dashboard.checkPage("seeds");
  await dashboard.clickButton(`Remove ${unknownDoi}`);
  await getSeedRow(unknownDoi).waitFor({ state: "detached" });
}

export default async function testSeeds(dashboard: DashboardPage, parameters: Parameters) {
  await dashboard.signIn("new/review");
  await lookUpPastedLines(dashboard, parameters);
  await assertSeedRows(dashboard, parameters);
  await addTestSets(dashboard, parameters);
  await dashboard.getField("Fetch at most").fill("4");
  await dashboard.selectRadio("Complete one round");

  await dashboard.clickLink("Settings");
  await dashboard.waitForText("API keys");
  await dashboard.page.reload();
  await dashboard.page.goBack();
  await assertSeedRows(dashboard, parameters);
  assert.equal(await dashboard.getField("Fetch at most").inputValue(), "4");
  await dashboard.clickButton("Start");

  await dashboard.waitForText(
    /The budget of 4 fetches is spent\. .*(more are known and not yet fetched|lists of links are incomplete)/,
  );
  await dashboard.waitForText("Nothing to read right now");
  await dashboard.checkPage("review-budget-spent");
  await changeSeedsLater(dashboard, parameters);
}
