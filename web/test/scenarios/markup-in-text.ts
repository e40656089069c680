import assert from "node:assert/strict";
import type { DashboardPage } from "../dashboard-page.ts";
import { decideWithKey } from "../screening.ts";

export default async function testMarkupInText(dashboard: DashboardPage, { markup }: { markup: string }) {
  const { page } = dashboard;
  const assertShownAsText = async (name: string, scope = page.locator("main")) => {
    await dashboard.waitForText(markup, scope);
    await dashboard.checkPage(`markup-${name}`);
    assert.equal(await page.locator("main :is(img, script, #injected)").count(), 0, name);
    assert.equal(await page.locator('a:not([href^="#/"])').count(), 0, name);
  };

  await dashboard.signIn();
  await assertShownAsText("home");
  await page.locator(".session-row").click();
  await dashboard.openTab("Review");
  await dashboard.getField("Note on this record").fill(markup);
  await page.keyboard.press("Enter");
  for (let count = 0; count < 4; count++) await decideWithKey(dashboard, "y");
  assert.ok((await page.locator(".record mark").allInnerTexts()).includes("(a+b)"));
  await assertShownAsText("review", dashboard.getRegion("Your decisions"));
  await dashboard.openTab("Overview");
  await assertShownAsText("overview", dashboard.getRegion("Next up"));
  await dashboard.openTab("Results");
  await dashboard.clickButton(`${markup} 0`);
  await dashboard.expandDetails("All fields");
  await dashboard.waitForText("data:text/html,x");
  await assertShownAsText("details", dashboard.getDialog());
  await dashboard.clickButton("Close");
  await dashboard.openTab("Results", "Insights");
  await dashboard.clickButton("Find out");
  await assertShownAsText("insights", dashboard.getRegion("Answer"));

  await dashboard.openUrl("/sessions/99");
  await dashboard.waitForText("No such session");
  await dashboard.checkPage("no-such-session");
}
