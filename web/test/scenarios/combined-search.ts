// One review from two files, a search and two indexes, continued into citation chasing.
import assert from "node:assert/strict";
import type { DashboardPage } from "../dashboard-page.ts";
import { decideWithKey, getRecordTitle } from "../screening.ts";

interface Parameters {
  serviceUrls: Record<string, string>;
  files: string[];
  laterFile: string;
  query: string;
  hitCount: number;
  retractedTitle: string;
}

async function startReview(dashboard: DashboardPage, { serviceUrls, files, query, hitCount }: Parameters) {
  for (const [title, url] of Object.entries(serviceUrls)) {
    await dashboard.page.getByRole("checkbox", { name: title }).check();
    const options = dashboard.page.getByRole("group", { name: `Options of ${title}` });
    await dashboard.expandDetails(/more options/i, options);
    await dashboard.getField("Another address of the service", options).fill(url);
    await dashboard.getField("Milliseconds between requests to a host", options).fill("0");
  }
  await dashboard.getField("Choose or drop files of search results").setInputFiles(files);
  await dashboard.waitForText("scopus.ris");
  await dashboard.clickButton("Add a search");
  await dashboard.getField("Query").fill(query);
  await dashboard.clickButton("Count the results");
  await dashboard.waitForText(`OpenAlex has ${hitCount} results.`);
  await dashboard.selectRadio("Follow no citations yet");
  const prices = await dashboard.getRegion("What it will cost").innerText();
  assert.match(prices, /Looking up \d+ records in OpenAlex\s+about 1 credit/);
  assert.match(prices, /Search 1 in OpenAlex\s+about 10 credits/);
  await dashboard.checkPage("new-review-combined");
  await dashboard.clickButton("Start");
}

async function reviewDuplicates(dashboard: DashboardPage) {
  await dashboard.openTab("Search", "Duplicates");
  const cluster = dashboard.page.getByRole("listitem").filter({ hasText: "medRxiv" });
  await cluster.locator("mark", { hasText: "medRxiv" }).waitFor();
  await dashboard.checkPage("duplicates");
  await dashboard.clickButton("Same paper", cluster);
  await cluster.waitFor({ state: "detached" });
  await dashboard.selectRadio("Merged");
  await dashboard.clickButton("Separate it", cluster);
  await cluster.waitFor({ state: "detached" });
}

async function screenRecords(dashboard: DashboardPage, retractedTitle: string) {
  await dashboard.openTab("Review");
  let title = "";
  for (let count = 0; count < 24 || !title.includes(retractedTitle); count++) {
    const currentTitle = await decideWithKey(dashboard, /insulin/i.test(await getRecordTitle(dashboard)) ? "y" : "n");
    if (currentTitle.includes(retractedTitle)) title = currentTitle;
  }
  assert.match(title, /^Retracted/);

  const advice = dashboard.getRegion("When to stop");
  await dashboard.waitForText("Estimated in the pool", advice);
  await dashboard.waitForText(
    /Of a pool of \d+ records.*hypergeometric test.*estimates the recall.*nothing about records outside the pool/,
    advice,
  );
  await dashboard.checkPage("review-stopping");
  await dashboard.openTab("Results");
  await dashboard.getButton(`Retracted ${retractedTitle}`).waitFor();
}

export default async function testCombinedSearch(dashboard: DashboardPage, parameters: Parameters) {
  await dashboard.signIn("new/review");
  await startReview(dashboard, parameters);
  await reviewDuplicates(dashboard);
  await screenRecords(dashboard, parameters.retractedTitle);

  await dashboard.openTab("Search");
  await dashboard.getField("Choose or drop files of search results").setInputFiles(parameters.laterFile);
  await dashboard.clickButton("Add to the review");
  await dashboard.waitForText("The file later.ris");
  await dashboard.getField("Query").fill("melatonin insomnia");
  await dashboard.clickButton("Run the search");
  await dashboard.waitForText("The search “melatonin insomnia”");
  await dashboard.checkPage("yield");
  const rows = await dashboard.getRegion("What each file and search brought").locator("tbody tr").all();
  const yieldRows = await Promise.all(rows.map((row) => row.locator("td").allInnerTexts()));

  await dashboard.openTab("Adjust");
  await dashboard.getField("Most links from the start").fill("1");
  await dashboard.clickButton("Save");
  await dashboard.waitForText("Saved.");
  return { yieldRows };
}
