// Starts headless Chromium. A script error, a policy violation or a request to another origin fails the scenario.
import assert from "node:assert/strict";
import { chromium } from "playwright-core";
import { DashboardPage, DESKTOP_VIEWPORT, type BrowserConfig } from "./dashboard-page.ts";

const TIMEOUT_MS = 60_000;
const OFFLINE_FLAGS = [
  "--disable-gpu",
  "--disable-quic",
  "--no-first-run",
  "--disable-background-networking",
  "--disable-component-update",
  "--disable-sync",
  "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
];

export async function runInBrowser<Result>(
  config: BrowserConfig,
  scenario: (dashboard: DashboardPage) => Promise<Result>,
) {
  await using browser = await chromium.launch({ executablePath: config.chromiumPath, args: OFFLINE_FLAGS });
  const context = await browser.newContext({
    viewport: DESKTOP_VIEWPORT,
    locale: "en-GB",
    hasTouch: true,
    reducedMotion: "reduce",
  });
  const errors: string[] = [];
  context.setDefaultTimeout(TIMEOUT_MS);
  context.on("weberror", (event) => errors.push(event.error().stack ?? event.error().message));
  context.on("console", (message) => {
    // The API's error responses are logged too. The scenarios check how those are shown.
    if (message.type() === "error" && !message.text().startsWith("Failed to load resource"))
      errors.push(message.text());
  });
  context.on("request", (request) => {
    if (!request.url().startsWith(`${config.url}/`)) errors.push(`a request went to ${request.url()}`);
  });
  const dashboard = new DashboardPage(await context.newPage(), config);
  try {
    const result = await scenario(dashboard);
    assert.equal([...errors, ...dashboard.violations].join("\n"), "");
    return result;
  } catch (error) {
    const pageText = await dashboard.page.locator("body").innerText();
    console.error(`${errors.join("\n")}\nThe page showed: ${pageText.replace(/\n+/g, " | ").slice(0, 3000)}`);
    await dashboard.saveScreenshot("failure");
    throw error;
  }
}
