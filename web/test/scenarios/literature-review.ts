import assert from "node:assert/strict";
import type { DashboardPage } from "../dashboard-page.ts";
import { decideWithKey, getRecordTitle } from "../screening.ts";

const SCREENED_COUNT = 14;

interface Parameters {
  serviceUrl: string;
  seedFile: string;
  screenedFile: string;
  testSetFile: string;
}

async function testSignIn(dashboard: DashboardPage) {
  await dashboard.openUrl("");
  await dashboard.getField("Token").fill("not the token");
  await dashboard.clickButton("Sign in");
  await dashboard.waitForText("did not accept that token");
  await dashboard.checkPage("sign-in");
  await dashboard.signIn();
  await dashboard.waitForText("Review the literature");
  assert.ok(!dashboard.page.url().includes(dashboard.config.token));
  await dashboard.checkPage("welcome");
}

async function startReview(dashboard: DashboardPage, parameters: Parameters) {
  const { page } = dashboard;
  await dashboard.clickLink("Start a review");
  await dashboard.waitForText("1. Where to look");
  await dashboard.checkPage("new-review-empty");
  await dashboard.expandDetails("API key and more options");
  await dashboard.getField("Another address of the service").fill(parameters.serviceUrl);
  await dashboard.getField("OpenAlex: API key").fill("a-key-for-the-test");
  await dashboard.clickButton("Save key");
  await page.getByPlaceholder("Saved. Type to replace it").waitFor();

  await dashboard.selectRadio("From a file");
  await dashboard.getField("Choose or drop files of seeds").setInputFiles(parameters.seedFile);
  await dashboard.waitForText("1 part of the input could not be read");
  await dashboard.waitForText(/Looking up 5 seeds costs 10 credits/);
  await dashboard.clickButton("Start");
  await dashboard.waitForText("1 seed has only a title");
  await dashboard.clickButton("Look them up");
  await dashboard.waitForText("matched by its title");
  await dashboard.waitForTextToVanish("1 seed has only a title");
  assert.equal(await dashboard.countText(/^Found$/), 5);
  await dashboard.selectRadio("Find one");
  await dashboard.getField("Search OpenAlex").fill("inhaled insulin and ketoacidosis");
  await page.keyboard.press("Enter");
  await page.getByRole("list", { name: "Search results" }).getByRole("button").first().waitFor();

  await dashboard.getField("Keywords").fill("insulin, glucose");
  await page.keyboard.press("Enter");
  await dashboard.getField("What are you looking for?").fill("Studies of how insulin is delivered, in any age group.");
  await dashboard.selectRadio("Complete one round");
  await dashboard.expandDetails("Records that you have screened");
  await dashboard.getField("Choose or drop files of screened records").setInputFiles(parameters.screenedFile);
  await dashboard.waitForText("The 40 without a label are");
  await dashboard.expandDetails("A test set");
  await dashboard.getField("Choose or drop files of relevant records").setInputFiles(parameters.testSetFile);
  await dashboard.waitForText("The test set has 10 records");
  await dashboard.checkPage("new-review-filled");
  await dashboard.clickButton("Start");
}

async function testSkipAndUndo(dashboard: DashboardPage) {
  const { keyboard } = dashboard.page;
  const skippedTitle = await decideWithKey(dashboard, "s");
  await dashboard.waitForText("Skipped", dashboard.getRegion("Your decisions"));
  await decideWithKey(dashboard, "u");
  assert.equal(await getRecordTitle(dashboard), skippedTitle);

  await keyboard.press("c");
  await keyboard.type("Check the dose");
  await keyboard.press("Enter");
  assert.equal(await getRecordTitle(dashboard), skippedTitle, "letters typed into a note must not decide anything");
}

/** Includes the papers on insulin except pilot studies, then reverses the last decision. */
async function screenRecords(dashboard: DashboardPage) {
  const screenedTitles: string[] = [];
  const includedTitles = new Set<string>();
  while (screenedTitles.length < SCREENED_COUNT) {
    const title = await getRecordTitle(dashboard);
    const isRelevant = /insulin/i.test(title) && !title.includes("pilot");
    if (isRelevant) {
      assert.match(await dashboard.page.locator(".record h2 mark").first().innerText(), /^insulin$/i);
      includedTitles.add(title);
    }
    screenedTitles.push(await decideWithKey(dashboard, isRelevant ? "y" : "n"));
  }
  assert.equal(new Set(screenedTitles).size, SCREENED_COUNT);

  const lastTitle = screenedTitles.at(-1) ?? "";
  await dashboard.clickButton(
    "Change",
    dashboard.getRegion("Your decisions").getByRole("listitem").filter({ hasText: lastTitle }),
  );
  await dashboard.selectRadio(includedTitles.has(lastTitle) ? "Not relevant" : /^Relevant/);
  await dashboard.getDialog().getByLabel("Note").fill("On second thought");
  await dashboard.checkPage("change-decision");
  await dashboard.clickButton("Save");
  await dashboard.waitForText("“On second thought”");
  if (!includedTitles.delete(lastTitle)) includedTitles.add(lastTitle);
  await dashboard.checkPage("review");
  return { screenedTitles, includedTitles: [...includedTitles] };
}

async function testSearchAndDetails(dashboard: DashboardPage, title: string) {
  const { page } = dashboard;
  await dashboard.openTab("Results");
  await dashboard.checkPage("results");
  await dashboard.getField("Search the results").fill(`"${title}"`);
  await page.waitForFunction(() => document.querySelectorAll(".list > li").length === 1);
  await dashboard.clickButton(title);
  await dashboard.waitForText("How it was found");
  assert.equal(await page.locator(".node-path li").count(), 2);
  assert.equal(await page.locator(".node-path li.target").count(), 2, "each dot has the color of its node's label");
  const url = await dashboard.getDialog().getByRole("link", { name: "Open the original" }).getAttribute("href");
  assert.match(url ?? "", /^https:\/\/doi\.org\/10\.5555\/paper\.\d+$/);
  await dashboard.checkPage("details");
  await page.keyboard.press("Escape");
}

export default async function testLiteratureReview(dashboard: DashboardPage, parameters: Parameters) {
  await testSignIn(dashboard);
  await startReview(dashboard, parameters);
  await testSkipAndUndo(dashboard);
  const titles = await screenRecords(dashboard);
  await testSearchAndDetails(dashboard, titles.includedTitles[0] ?? "");

  await dashboard.openTab("Overview");
  await dashboard.waitForText("Your turn.");
  await dashboard.waitForText("of 10 in the test set");
  await dashboard.waitForNetworkLayout();
  await dashboard.checkPage("overview-review");
  await dashboard.openTab("Export");
  await dashboard.checkPage("export");
  const [ris, report] = [await dashboard.downloadFile("Download"), await dashboard.downloadFile("Report")];

  await dashboard.clickLink("Settings");
  await dashboard.page.getByPlaceholder("Saved. Type to replace it").waitFor();
  await dashboard.checkPage("settings");
  await dashboard.clickButton("Sign out");
  await dashboard.getField("Token").waitFor();
  return { ...titles, ris, report };
}
