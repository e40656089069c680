import assert from "node:assert/strict";
import type { DashboardPage } from "../dashboard-page.ts";
import { startProxy } from "../proxy.ts";

const BUDGET = 5000;

const getFetchedCount = async ({ page }: DashboardPage) =>
  Number(await page.getByRole("progressbar", { name: "Fetched" }).getAttribute("value"));

const waitForFetchedCount = ({ page }: DashboardPage, minCount: number) =>
  page.waitForFunction(
    (count) => (document.querySelector<HTMLProgressElement>("[aria-label=Fetched]")?.value ?? 0) >= count,
    minCount,
  );

/** The budget is raised first, so that the crawl is still running however slow the browser is. */
async function testControls(dashboard: DashboardPage) {
  await dashboard.openTab("Adjust");
  await dashboard.getField("Fetch at most").fill(String(BUDGET));
  await dashboard.clickButton("Save");
  await dashboard.waitForText("Saved.");
  await dashboard.checkPage("adjust");
  await dashboard.openTab("Overview");
  await waitForFetchedCount(dashboard, Math.max(60, (await getFetchedCount(dashboard)) + 5));
  await dashboard.clickButton("Pause");
  await dashboard.waitForText("Paused");
  const fetchedCount = await getFetchedCount(dashboard);
  await dashboard.clickButton("Fetch one");
  await waitForFetchedCount(dashboard, fetchedCount + 1);
  assert.equal(await getFetchedCount(dashboard), fetchedCount + 1);
}

/** Zooms by key, moves the pointer until a tooltip names a node, pans the view, and clicks. */
async function openNodeFromNetwork(dashboard: DashboardPage) {
  const { page } = dashboard;
  const [viewport, tooltip] = [page.locator(".network .viewport"), page.locator(".tooltip")];
  await viewport.press("+");
  const { x, y, width, height } = (await viewport.boundingBox()) ?? assert.fail("the network is not displayed");
  for (let offset = width / 2; (await tooltip.count()) === 0 && offset < width; offset += 10) {
    await page.mouse.move(x + offset, y + height / 2);
    await page.evaluate(() => new Promise(requestAnimationFrame));
  }
  const title = await tooltip.innerText();
  await page.keyboard.press("ArrowLeft");
  await page.mouse.down();
  await page.mouse.up();
  await dashboard.waitForText(title, dashboard.getDialog());
  await dashboard.clickButton("Close");
}

async function testOverviewAndNetwork(dashboard: DashboardPage) {
  await dashboard.waitForText("For relevant");
  await dashboard.getRegion("Next up").getByRole("listitem").first().waitFor();
  await dashboard.waitForNetworkLayout();
  await dashboard.page.locator('.chart .series path[d*="L"]').waitFor();
  await dashboard.checkPage("overview");

  await dashboard.openTab("Results", "Network");
  await dashboard.waitForNetworkLayout();
  await dashboard.waitForCanvasColor("target");
  await dashboard.checkPage("network");
  await openNodeFromNetwork(dashboard);
}

async function askQuestion(dashboard: DashboardPage, question: string) {
  await dashboard.clickLink(question);
  await dashboard.clickButton("Find out", dashboard.getRegion(question));
  await dashboard.getRegion("Answer").waitFor();
}

async function testInsights(dashboard: DashboardPage) {
  await dashboard.openTab("Results", "Insights");
  await askQuestion(dashboard, "What subtopics are there?");
  await dashboard.waitForNetworkLayout();
  await dashboard.waitForCanvasColor("series-1");
  await dashboard.checkPage("subtopics");

  const rows = dashboard.getRegion("Answer").locator("tbody tr");
  const questions = {
    suggest: "What else should I search for?",
    classify: "What are the unlabelled ones likely to be?",
    summarize: "What does it all say?",
    rank: "Which finds matter most?",
  };
  for (const [name, question] of Object.entries(questions)) {
    await askQuestion(dashboard, question);
    await rows.first().waitFor();
    if (name === "classify") await dashboard.waitForText(/^model on /);
    await dashboard.checkPage(name);
  }
  await dashboard.clickElement(rows.first().getByRole("button"));
  await dashboard.clickLink("What is like this one?", dashboard.getDialog());
  await dashboard.clickButton("Find out", dashboard.getRegion("What is like this one?"));
  await dashboard.waitForText("Steps away");
  await dashboard.checkPage("relate");
}

export default async function testDemo(dashboard: DashboardPage) {
  const proxy = await startProxy(dashboard.config.url);
  dashboard.config.url = proxy.url;
  await dashboard.signIn();
  await dashboard.page.locator(".session-row").click();
  await testControls(dashboard);
  await testOverviewAndNetwork(dashboard);
  await testInsights(dashboard);

  await dashboard.openTab("Overview");
  await dashboard.clickButton("Resume");
  await dashboard.waitForText("Running");
  proxy.setDown(true);
  await dashboard.waitForText("Reconnecting…");
  await dashboard.clickButton("Pause");
  await dashboard.waitForText("Is it still running?");
  const fetchedCount = await getFetchedCount(dashboard);
  proxy.setDown(false);
  await waitForFetchedCount(dashboard, fetchedCount + 1);
  await dashboard.waitForTextToVanish("Spoor does not answer");
  return { budget: BUDGET };
}
