import assert from "node:assert/strict";
import type { DashboardPage } from "../dashboard-page.ts";

type Parameters = Record<
  "completeSession" | "robotsSession" | "retryingSession" | "incompleteSession" | "webhookUrl" | "siteUrl",
  string
>;

/** The service gives every node another text each time, so a refresh finds all of them changed. */
async function testRefresh(dashboard: DashboardPage) {
  await dashboard.openTab("Overview", "Updates");
  await dashboard.getField("Check by itself").selectOption("Every week");
  await dashboard.waitForText("The next run starts");
  await dashboard.clickButton("Check now");
  await dashboard.page.locator("tbody tr").nth(1).waitFor();
  await dashboard.checkPage("updates");
  await dashboard.openTab("Results");
  await dashboard.page.getByRole("checkbox", { name: "Only what the latest run found" }).check();
  await dashboard.page.getByText("Changed", { exact: true }).nth(2).waitFor();
}

async function startWebhookSession(dashboard: DashboardPage, { webhookUrl, siteUrl }: Parameters) {
  await dashboard.openUrl("/new/corpus");
  await dashboard.getField("Seeds, one on each line").fill(`${siteUrl}/page/0`);
  await dashboard.getField("Fetch at most").fill("1");
  await dashboard.selectRadio("My own service");
  await dashboard.getField("Address of the webhook").fill(webhookUrl);
  await dashboard.getField("Header for its secret").fill("Authorization");
  await dashboard.getField("Word before the secret").fill("Bearer");
  await dashboard.getField("The webhook's secret").fill("a-secret-for-the-test");
  await dashboard.clickButton("Save key");
  await dashboard.page.getByPlaceholder("Saved. Type to replace it").waitFor();
  await dashboard.clickButton("Start");
  await dashboard.waitForText("The budget of 1 fetch is spent.");
}

export default async function testStatusMessages(dashboard: DashboardPage, parameters: Parameters) {
  const assertNoClaimOfCompleteness = async () => assert.equal(await dashboard.countText(/everything|^None\b/i), 0);
  await dashboard.signIn(parameters.completeSession);
  await dashboard.waitForText("Everything within reach has been fetched.");
  await testRefresh(dashboard);

  await dashboard.openUrl(`/${parameters.robotsSession}`);
  await dashboard.waitForText("robots.txt", dashboard.page.getByRole("status"));
  await assertNoClaimOfCompleteness();

  await dashboard.openUrl(`/${parameters.retryingSession}`);
  await dashboard.waitForText(/Requests being retried|waiting for the source/, dashboard.getRegion("Gaps"));
  await dashboard.waitForText("503", dashboard.page.getByRole("status"));
  await dashboard.checkPage("overview-retrying");

  await dashboard.openUrl(`/${parameters.incompleteSession}/review`);
  await dashboard.waitForText(/lists? of links (is|are) incomplete/);
  await dashboard.getButton("Try again").waitFor();
  await assertNoClaimOfCompleteness();
  await dashboard.checkPage("review-incomplete");

  await startWebhookSession(dashboard, parameters);

  const { url, token } = dashboard.config;
  const response = await fetch(`${url}/api/v1/tokens/full/rotate`, {
    method: "POST",
    headers: { Authorization: `Bearer ${token}` },
  });
  await dashboard.getField("Token").waitFor();
  return (await response.json()) as unknown;
}
