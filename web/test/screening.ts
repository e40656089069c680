import type { DashboardPage } from "./dashboard-page.ts";

const RECORD_SELECTOR = ".screening .record";
const TITLE_SELECTOR = `${RECORD_SELECTOR} h2`;

/** The title of the record that waits for a decision. */
export const getRecordTitle = ({ page }: DashboardPage) => page.locator(TITLE_SELECTOR).innerText();

const waitForTextChange = ({ page }: DashboardPage, selector: string, text: string) =>
  page.waitForFunction(
    (old) => (document.querySelector<HTMLElement>(old.selector)?.innerText ?? old.text) !== old.text,
    { selector, text },
  );

export const waitForNextRecord = (dashboard: DashboardPage, previousTitle: string) =>
  waitForTextChange(dashboard, TITLE_SELECTOR, previousTitle);

/** Presses `key` on the displayed record, waits for another record, and returns the first one's title. */
export async function decideWithKey(dashboard: DashboardPage, key: string) {
  const title = await getRecordTitle(dashboard);
  // A preprint and its article have one title, so the whole record is compared.
  const text = await dashboard.page.locator(RECORD_SELECTOR).innerText();
  await dashboard.page.keyboard.press(key);
  await waitForTextChange(dashboard, RECORD_SELECTOR, text);
  return title;
}
