// Double-clicks, stale pages and second tabs must not change a decision that the user did not mean to change.
import assert from "node:assert/strict";
import { DashboardPage, DESKTOP_VIEWPORT, PHONE_VIEWPORT } from "../dashboard-page.ts";
import { decideWithKey, getRecordTitle, waitForNextRecord } from "../screening.ts";

const MIN_PHONE_LINES = 14;

async function excludeWithDoubleClicks(dashboard: DashboardPage) {
  const titles = [];
  for (const [gapMs, device] of [
    [80, "mouse"],
    [250, "mouse"],
    [250, "touch"],
  ] as const) {
    const title = await getRecordTitle(dashboard);
    await dashboard.clickTwice(dashboard.getButton("Not relevant"), gapMs, device);
    await waitForNextRecord(dashboard, title);
    titles.push(title);
  }
  return titles;
}

async function editOlderDecision(dashboard: DashboardPage, title: string) {
  const history = dashboard.getRegion("Your decisions");
  const row = history.getByRole("listitem").filter({ hasText: title });
  await dashboard.clickButton("Next", history);
  await dashboard.clickButton("Change", row);
  await dashboard.selectRadio(/^Relevant/);
  await dashboard.clickButton("Save");
  await dashboard.waitForText(/^Relevant$/, row);
  await dashboard.clickButton("Change", row);
  await dashboard.getDialog().getByLabel("Note").fill("Only the note changed");
  await dashboard.clickButton("Save");
  await dashboard.waitForText("Only the note changed", row);
}

async function decideInTwoTabs(dashboard: DashboardPage) {
  const title = await getRecordTitle(dashboard);
  const secondTab = new DashboardPage(await dashboard.page.context().newPage(), dashboard.config);
  await secondTab.page.goto(dashboard.page.url());
  assert.equal(await getRecordTitle(secondTab), title);
  await secondTab.getField("Note on this record").fill("From the second tab");
  await secondTab.clickButton("Relevant");
  await waitForNextRecord(secondTab, title);
  await secondTab.page.close();

  await dashboard.page.keyboard.press("n");
  await dashboard.waitForText("From the second tab", dashboard.getDialog());
  await dashboard.checkPage("decision-conflict");
  await dashboard.clickButton("Keep that decision");
  await waitForNextRecord(dashboard, title);
  return title;
}

async function testUnsentNote(dashboard: DashboardPage) {
  const title = await getRecordTitle(dashboard);
  await dashboard.getField("Note on this record").fill("Half a thou");
  await dashboard.openTab("Results");
  await dashboard.getField("Search the results").fill("insulin");
  await dashboard.page.reload();
  assert.equal(await dashboard.getField("Search the results").inputValue(), "insulin");
  await dashboard.openTab("Review");
  assert.equal(await getRecordTitle(dashboard), title);
  assert.equal(await dashboard.getField("Note on this record").inputValue(), "Half a thou");
}

async function testPhoneLayout(dashboard: DashboardPage) {
  const { page } = dashboard;
  await page.setViewportSize(PHONE_VIEWPORT);
  await dashboard.getField("Note on this record").fill("");
  await page.keyboard.press("Enter");
  await page.reload();
  await getRecordTitle(dashboard);
  const lineCount = await page.locator(".screening .body-text").evaluate((text) => {
    const barTop = document.querySelector(".decision-bar")?.getBoundingClientRect().top ?? 0;
    return (barTop - text.getBoundingClientRect().top) / parseFloat(getComputedStyle(text).lineHeight);
  });
  await dashboard.saveScreenshot("review-phone-viewport", { isFullPage: false });
  assert.ok(lineCount >= MIN_PHONE_LINES, `the abstract has room for only ${lineCount} lines`);

  await page.evaluate(() => (document.documentElement.style.fontSize = "200%"));
  await dashboard.assertNoOverflow("review with large text");
  await dashboard.saveScreenshot("review-phone-large-text");
  await page.evaluate(() => (document.documentElement.style.fontSize = ""));
  await page.setViewportSize(DESKTOP_VIEWPORT);
}

export default async function testRepeatedActions(dashboard: DashboardPage, { session }: { session: string }) {
  await dashboard.signIn(`${session}/review`);
  const excludedTitles = await excludeWithDoubleClicks(dashboard);
  const includedTitles = [];
  while (includedTitles.length < 5) includedTitles.push(await decideWithKey(dashboard, "y"));
  await dashboard.waitForText(includedTitles[4] ?? "", dashboard.getRegion("Your decisions"));
  await editOlderDecision(dashboard, excludedTitles[0] ?? "");
  const conflictTitle = await decideInTwoTabs(dashboard);

  await dashboard.clickButton(includedTitles[4] ?? "");
  await dashboard.clickTwice(dashboard.getButton("Mark not relevant"), 250);
  await dashboard.clickButton("Close");
  await testUnsentNote(dashboard);
  await testPhoneLayout(dashboard);

  await dashboard.clickTwice(dashboard.getButton("Pause"), 250);
  await dashboard.clickLink("Settings");
  await dashboard.getField("OpenAlex: API key").fill("a-key-for-the-test");
  await dashboard.clickTwice(dashboard.page.locator("button:enabled", { hasText: "Save key" }), 250);
  await dashboard.page.getByPlaceholder("Saved. Type to replace it").waitFor();
  return { excludedTitles, includedTitles, conflictTitle };
}
