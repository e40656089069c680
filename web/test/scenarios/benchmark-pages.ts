// Times are in milliseconds, measured inside the page.
import type { DashboardPage } from "../dashboard-page.ts";

/** Each page's path, and the selectors that show that its data has arrived. */
const listPages = (session: string): Record<string, [string, ...string[]]> => ({
  home: ["", ".session-row"],
  overview: [session, ".chart .series", ".network canvas", "[aria-label='Next up'] li"],
  results: [`${session}/results`, ".list li"],
  network: [`${session}/network`, ".network canvas"],
  insights: [`${session}/insights`, "form"],
  "spot check": [`${session}/check`, ".record"],
  compare: [`${session}/compare`, ".checkbox-group label"],
  export: [`${session}/export`, ".radio-cards"],
  seeds: [`${session}/seeds`, "textarea"],
});

/** Returns the page's clock at the first frame that has all `selectors` and no spinner. */
async function measureDisplayTime({ page }: DashboardPage, selectors: string[]) {
  const getTimeIfLoaded = (required: string[]) =>
    required.every((selector) => document.querySelector(selector)) &&
    !document.querySelector(".spinner") &&
    performance.now();
  return Number(await (await page.waitForFunction(getTimeIfLoaded, selectors)).jsonValue());
}

export default async function measurePageLoads(
  dashboard: DashboardPage,
  parameters: { session: string; absentText: string },
) {
  const { page } = dashboard;
  const times: Record<string, number> = {};
  await dashboard.signIn();
  for (const [name, [path, ...selectors]] of Object.entries(listPages(parameters.session))) {
    // A new query makes the browser load the document again.
    await page.goto(`${dashboard.config.url}/?${encodeURIComponent(name)}#/${path}`);
    times[name] = await measureDisplayTime(dashboard, selectors);
  }

  const measureAction = async (action: () => Promise<void>, selector: string) => {
    const startTime = await page.evaluate(() => performance.now());
    await action();
    return (await measureDisplayTime(dashboard, [selector])) - startTime;
  };
  await dashboard.openTab("Results");
  await dashboard.selectRadio("All");
  times.details = await measureAction(() => page.locator(".list .link").last().click(), "dialog .record");
  await dashboard.clickButton("Close");
  const searchField = dashboard.getField("Search the results");
  times["search without a match"] = await measureAction(() => searchField.fill(parameters.absentText), ".empty-state");
  return times;
}
