import assert from "node:assert/strict";
import type { DashboardPage } from "../dashboard-page.ts";

/** Buttons that only display, download or sign out. */
const READ_ONLY_BUTTONS = /^(Zoom in|Zoom out|Show everything|Save as SVG|Download|Report|Sign out|Close|[a-c])$/;

export default async function testReadOnlyAccess(dashboard: DashboardPage, { token }: { token: string }) {
  const { page } = dashboard;
  const assertNoWriteControls = async (name: string) => {
    await dashboard.checkPage(`read-only-${name}`);
    assert.equal(
      await page.getByRole("button").count(),
      await page.getByRole("button", { name: READ_ONLY_BUTTONS }).count(),
      name,
    );
    assert.equal(await page.locator('a[href^="#/new"], a[href$="/adjust"], input[type=file]').count(), 0, name);
  };
  await dashboard.signIn("", token);
  await dashboard.waitForText("Fetched");
  await assertNoWriteControls("home");
  await page.locator(".session-row").click();
  for (const [sectionName, pageName] of [["Overview"], ["Results", "Insights"], ["Export"], ["Results"]] as [
    string,
    string?,
  ][]) {
    await dashboard.openTab(sectionName, pageName);
    await assertNoWriteControls((pageName ?? sectionName).toLowerCase());
  }
  await dashboard.clickButton("a");
  await dashboard.waitForText("How it was found");
  await assertNoWriteControls("details");
  await dashboard.clickButton("Close");
  await dashboard.openTab("Export");
  const csv = await dashboard.downloadFile("Download");
  await dashboard.clickLink("Settings");
  await dashboard.waitForText("read-only access");
  await assertNoWriteControls("settings");
  return { csv };
}
