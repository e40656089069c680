import type { DashboardPage } from "../dashboard-page.ts";

/** Returns the milliseconds from each key press to the frame that shows the next record. */
export default async function measureDecisions(
  dashboard: DashboardPage,
  parameters: { session: string; recordCount: number; readingMs: number },
) {
  await dashboard.signIn(`${parameters.session}/review`);
  await dashboard.page.locator(".record").waitFor();
  return dashboard.page.evaluate(async ({ recordCount, readingMs }) => {
    const getTitle = () => document.querySelector(".screening .record h2")?.textContent;
    const times = [];
    while (times.length < recordCount) {
      await new Promise((resolve) => setTimeout(resolve, readingMs));
      const [previousTitle, startTime] = [getTitle(), performance.now()];
      dispatchEvent(new KeyboardEvent("keydown", { key: times.length % 3 ? "n" : "y" }));
      while ((getTitle() ?? previousTitle) === previousTitle) await new Promise(requestAnimationFrame);
      times.push(performance.now() - startTime);
    }
    return times;
  }, parameters);
}
