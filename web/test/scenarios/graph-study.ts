import assert from "node:assert/strict";
import type { DashboardPage } from "../dashboard-page.ts";

async function compareStrategies(dashboard: DashboardPage) {
  await dashboard.getField("Runs").fill("3");
  await dashboard.getField("uniform-node").check();
  await dashboard.clickButton("Compare");
  await dashboard.waitForText("the mean of 3 runs");
  assert.equal(await dashboard.getRegion("What a sample holds").locator("tbody tr").count(), 6);
  await dashboard.page.locator('.chart .series path[fill="none"][d*="L"]').nth(5).waitFor();
  await dashboard.checkPage("comparison");
  return { curves: await dashboard.downloadFile("Curves"), svg: await dashboard.downloadFile("Save as SVG") };
}

/** A result stays under its own class and settings, across a reload and a cancelled run. */
async function testComparisonHistory(dashboard: DashboardPage) {
  const classField = dashboard.getField("Relevant value");
  const firstClass = await classField.inputValue();
  const [secondClass] = await classField.selectOption({ index: 1 });
  await dashboard.getField("Runs").fill("1");
  await dashboard.clickButton("Compare");
  await dashboard.waitForText("one run, so without an interval");
  await dashboard.page.reload();
  await dashboard.getRegion(`Recall for class = ${secondClass}`).waitFor();
  assert.equal(await classField.inputValue(), secondClass);
  assert.equal(await dashboard.getRegion("What a sample holds").locator("td small").count(), 0);
  const secondCurves = await dashboard.downloadFile("Curves");

  await dashboard.getField("Runs").fill("100");
  await dashboard.clickButton("Compare");
  await dashboard.clickButton("Cancel");
  await dashboard.waitForText("The latest run was cancelled.");
  await dashboard.getRegion(`Recall for class = ${secondClass}`).waitFor();
  await dashboard.clickLink(`: class = ${firstClass}`, dashboard.getRegion("Past comparisons"));
  await dashboard.waitForText("the mean of 3 runs", dashboard.getRegion(`Recall for class = ${firstClass}`));
  return { firstClass, secondCurves };
}

async function runAnalyses(dashboard: DashboardPage) {
  await dashboard.openTab("Insights");
  await dashboard.clickButton("Find out");
  const topNodeId = await dashboard.getRegion("Answer").locator("td").nth(1).innerText();

  await dashboard.clickLink("What is like this one?");
  await dashboard.getField("Node").fill("no such node");
  await dashboard.clickButton("Find out");
  await dashboard.waitForText("no such node", dashboard.page.getByRole("alert"));

  await dashboard.clickLink("Can I have a smaller sample?");
  await dashboard.getRegion("Can I have a smaller sample?").waitFor();
  await dashboard.getField("Method").selectOption("random-walk");
  await dashboard.getField("Nodes").fill("30");
  await dashboard.clickButton("Draw a sample");
  await dashboard.waitForText("Visits");
  await dashboard.checkPage("sample");
  return { topNodeId, sample: await dashboard.downloadFile("CSV") };
}

async function crawlGraph(dashboard: DashboardPage, seed: string) {
  await dashboard.clickLink("Crawl it");
  await dashboard.getField("Seeds, one on each line").fill(`${seed}\nno such node`);
  await dashboard.clickButton("Add");
  await dashboard.waitForText("1 seed · 1 that cannot be used");
  await dashboard.getField("Fetch at most").fill("50");
  await dashboard.checkPage("new-graph");
  await dashboard.clickButton("Start");
  await dashboard.waitForText("The budget of 50 fetches is spent.");
  const tabNames = await dashboard.page.getByRole("navigation", { name: "Sections" }).getByRole("link").allInnerTexts();
  assert.deepEqual(tabNames, ["Overview", "Results", "Analysis", "Export", "Adjust"]);
}

export default async function testGraphStudy(dashboard: DashboardPage, files: { nodeFile: string; edgeFile: string }) {
  await dashboard.signIn();
  await dashboard.clickLink("Upload a graph");
  await dashboard.getField("Graph or edges").setInputFiles(files.edgeFile);
  await dashboard.getField("Nodes").setInputFiles(files.nodeFile);
  await dashboard.getField("Name").fill("A small world");
  await dashboard.getField("Class column").waitFor();
  await dashboard.waitForText("Preview: 400 nodes");
  await dashboard.checkPage("graphs");
  await dashboard.clickButton("Upload");

  const downloads = await compareStrategies(dashboard);
  const history = await testComparisonHistory(dashboard);
  const analyses = await runAnalyses(dashboard);
  await crawlGraph(dashboard, analyses.topNodeId);
  return { ...downloads, ...history, ...analyses };
}
