import type { DashboardPage } from "../dashboard-page.ts";
import { decideWithKey, getRecordTitle } from "../screening.ts";

/** Answers the model judge's questions, in a session that remote workers fetch for. */
export default async function testModelTraining(
  dashboard: DashboardPage,
  parameters: { workerId: string; answerCount: number },
) {
  await dashboard.signIn();
  await dashboard.waitForText(parameters.workerId, dashboard.getRegion("Workers"));
  await dashboard.checkPage("workers");
  await dashboard.page.locator(".session-row").click();
  await dashboard.openTab("Review");
  for (let count = 0; count < parameters.answerCount; count++)
    await decideWithKey(dashboard, /insulin/i.test(await getRecordTitle(dashboard)) ? "t" : "o");
  await dashboard.waitForText("The counts include the model's labels");
  await dashboard.checkPage("review-model");
}
