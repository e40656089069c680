// Two blind reviewers screen three records, and the owner resolves their conflicts.
import assert from "node:assert/strict";
import type { DashboardPage } from "../dashboard-page.ts";
import { getRecordTitle } from "../screening.ts";

async function inviteReviewer(dashboard: DashboardPage, name: string) {
  await dashboard.getField("Name of the reviewer").fill(name);
  await dashboard.clickButton("Invite");
  await dashboard.waitForText(`Send this link to ${name}.`);
  return dashboard.page.locator(".notice code").innerText();
}

async function startReview(dashboard: DashboardPage, file: string) {
  await dashboard.openUrl("/new/review");
  await dashboard.page.getByRole("checkbox", { name: "OpenAlex" }).uncheck();
  await dashboard.getField("Choose or drop files of search results").setInputFiles(file);
  await dashboard.waitForText("3 records");
  await dashboard.expandDetails("Several reviewers");
  await dashboard.getField("Reviewers for each record").fill("2");
  await dashboard.getField("Reasons for exclusion").fill("Wrong species\nWrong design");
  await dashboard.clickButton("Start");
  await dashboard.waitForText("your decisions are final");
}

/** `keys` has the key to press for each title. */
async function screenAsReviewer(dashboard: DashboardPage, link: string, keys: Record<string, string>) {
  await dashboard.page.goto(link);
  await dashboard.page.locator(".session-row").click();
  await dashboard.checkPage("review-as-reviewer");
  for (let remaining = Object.keys(keys).length; remaining > 0; remaining--) {
    const title = await getRecordTitle(dashboard);
    await dashboard.page.keyboard.press(keys[title] ?? assert.fail(`unexpected record ${title}`));
    await dashboard.page.locator(".screening h2", { hasText: title }).waitFor({ state: "detached" });
  }
  assert.equal(await dashboard.page.getByRole("link", { name: "Adjust" }).count(), 0);
  assert.equal(await dashboard.page.getByRole("alert").count(), 0);
}

export default async function testReviewTeam(
  dashboard: DashboardPage,
  { file, titles }: { file: string; titles: [string, string, string] },
) {
  const [agreed, disputed, excluded] = titles;
  await dashboard.signIn("settings");
  await dashboard.expandDetails("Screen with other reviewers");
  const links = [await inviteReviewer(dashboard, "First"), await inviteReviewer(dashboard, "Second")] as const;
  await dashboard.checkPage("settings-reviewers");
  await startReview(dashboard, file);
  await screenAsReviewer(dashboard, links[0], { [agreed]: "y", [disputed]: "2", [excluded]: "1" });
  await screenAsReviewer(dashboard, links[1], { [agreed]: "y", [disputed]: "m", [excluded]: "1" });

  await dashboard.signIn("sessions/1/conflicts");
  await dashboard.waitForText("First and Second", dashboard.getRegion("Agreement"));
  await dashboard.waitForText(disputed);
  await dashboard.checkPage("conflicts");
  await dashboard.clickButton("Not relevant: Wrong design");
  await dashboard.waitForText("No record waits for a final decision");

  await dashboard.openTab("Export", "PRISMA and methods");
  await dashboard.page.waitForFunction(() => document.querySelector<HTMLImageElement>(".diagram")?.naturalWidth);
  await dashboard.waitForText("Spoor", dashboard.getRegion("Methods paragraph"));
  await dashboard.checkPage("prisma");
  return { svg: await dashboard.downloadFile("SVG") };
}
