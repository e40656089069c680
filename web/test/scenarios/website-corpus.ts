import assert from "node:assert/strict";
import type { DashboardPage } from "../dashboard-page.ts";
import { decideWithKey } from "../screening.ts";

async function fillForm(dashboard: DashboardPage, keywords: string) {
  await dashboard.expandDetails("More options");
  await dashboard.getField("Milliseconds between requests to a host").fill("0");
  await dashboard.getField("Keywords").fill(keywords);
}

async function crawlSite(dashboard: DashboardPage, siteUrl: string) {
  await dashboard.clickLink("Start a crawl");
  await fillForm(dashboard, "replication");
  await dashboard.clickButton("Start");
  await dashboard.waitForText("Add at least one seed");
  await dashboard.getField("Seeds, one on each line").fill(`${siteUrl}/page/0\n${siteUrl}/gone`);
  await dashboard.getField("Fetch at most").fill("25");
  await dashboard.checkPage("new-corpus");
  await dashboard.clickButton("Start");

  await dashboard.waitForText("The budget of 25 fetches is spent.");
  await dashboard.waitForText(`${siteUrl}/page/`, dashboard.getRegion("Next up"));
  await dashboard.clickButton("Allow 25 fetches more");
  await dashboard.waitForText(/Nothing more can be fetched\. There are gaps: \d+ could not be fetched/);
  await dashboard.waitForText(`${siteUrl}/gone`, dashboard.getRegion("Gaps"));
  await dashboard.waitForNetworkLayout();
  for (const color of ["target", "other"]) await dashboard.waitForCanvasColor(color);
  await dashboard.checkPage("overview-corpus");
  await dashboard.clickLink("List them");
  await dashboard.waitForText(`${siteUrl}/page/40`);
  await dashboard.checkPage("gaps");
}

async function checkAndCorrectLabels(dashboard: DashboardPage) {
  await dashboard.openTab("Review");
  await decideWithKey(dashboard, "y");
  await decideWithKey(dashboard, "y");
  await dashboard.waitForText("2 of 2 checked were right");
  await dashboard.checkPage("spot-check");

  await dashboard.openTab("Results");
  await dashboard.waitForText("Ada Writer · 2024-03-01");
  await dashboard.getField("Search the results").fill('"write-ahead log 8"');
  await dashboard.page.locator(".excerpt mark", { hasText: "write-ahead log 8" }).waitFor();
  await dashboard.checkPage("results-corpus");
  await dashboard.clickButton("Replication, part 8");
  await dashboard.clickButton("Mark not relevant");
  await dashboard.waitForText("Not relevant 31");
  await dashboard.clickButton("Close");
}

async function crawlLinksAndDelete(dashboard: DashboardPage, siteUrl: string) {
  await dashboard.clickLink("Crawl their links");
  await dashboard.clickButton("Add its links");
  await dashboard.waitForText("Ready");
  assert.ok((await dashboard.page.getByRole("list", { name: "Seeds" }).getByRole("listitem").count()) >= 9);
  await fillForm(dashboard, "types");
  await dashboard.clickButton("Start");
  await dashboard.waitForText("Nothing more can be fetched.");
  await dashboard.clickLink("Home");
  await dashboard.waitForText("30 relevant");
  await dashboard.waitForText(` · ${new URL(siteUrl).hostname} · `);
  await dashboard.checkPage("home");

  await dashboard.clickLink(/^types/);
  await dashboard.openTab("Adjust");
  await dashboard.clickButton("Delete session…");
  await dashboard.clickButton("Delete for good");
  await dashboard.waitForText("9 relevant");
}

export default async function testWebsiteCorpus(dashboard: DashboardPage, { siteUrl }: { siteUrl: string }) {
  await dashboard.signIn();
  await crawlSite(dashboard, siteUrl);
  await checkAndCorrectLabels(dashboard);
  await dashboard.openTab("Export");
  assert.equal(await dashboard.countText("BibTeX"), 0, "a corpus is not offered the formats of a review");
  const csv = await dashboard.downloadFile("Download");
  await dashboard.selectRadio("Markdown");
  const markdown = await dashboard.downloadFile("Download");
  await crawlLinksAndDelete(dashboard, siteUrl);
  return { csv, markdown };
}
