import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import { setTimeout as sleep } from "node:timers/promises";
import axe from "axe-core";
import type { Locator, Page } from "playwright-core";

export const DESKTOP_VIEWPORT = { width: 1280, height: 860 };
export const PHONE_VIEWPORT = { width: 375, height: 667 };

/** These exceed the time and the radius within which the dashboard discards a second click. */
const DOUBLE_CLICK_MS = 420;
const DOUBLE_CLICK_RADIUS_PX = 30;

type Name = string | RegExp;
type Scope = Page | Locator;

/** What tests/e2e/browser.py passes to every scenario. */
export interface BrowserConfig {
  chromiumPath: string;
  url: string;
  token: string;
  /** Receives a screenshot of each page in light, dark and phone width. */
  screenshotDirectory: string | null;
}

/** Operates the dashboard as a user does: elements are found by their role and visible name. */
export class DashboardPage {
  readonly page: Page;
  readonly config: BrowserConfig;
  /** What axe-core has found. The scenario continues, and fails at its end. */
  readonly violations: string[] = [];
  private lastClick = { x: 0, y: 0, time: 0 };

  constructor(page: Page, config: BrowserConfig) {
    this.page = page;
    this.config = config;
  }

  openUrl = (fragment: string) => this.page.goto(`${this.config.url}/#${fragment}`);

  async signIn(path = "", token = this.config.token) {
    await this.openUrl(`token=${token}`);
    if (path) await this.openUrl(`/${path}`);
  }

  getButton = (name: Name, scope: Scope = this.page) => scope.getByRole("button", { name, exact: true }).first();
  getField = (label: Name, scope: Scope = this.page) => scope.getByLabel(label, { exact: true });
  getRegion = (name: Name) => this.page.getByRole("region", { name, exact: true });
  getDialog = () => this.page.getByRole("dialog").last();

  /** Returns the element's center, once a click there would not count as the second half of a double-click. */
  private async prepareClick(element: Locator) {
    await element.hover();
    const box = (await element.boundingBox()) ?? assert.fail("the element is not displayed");
    const [x, y] = [box.x + box.width / 2, box.y + box.height / 2];
    if (Math.hypot(x - this.lastClick.x, y - this.lastClick.y) < DOUBLE_CLICK_RADIUS_PX)
      await sleep(Math.max(0, this.lastClick.time + DOUBLE_CLICK_MS - performance.now()));
    return { x, y };
  }

  async clickElement(element: Locator) {
    const point = await this.prepareClick(element);
    await element.click();
    this.lastClick = { ...point, time: performance.now() };
  }

  /** Clicks or taps one position twice, `gapMs` apart, whatever is there the second time. */
  async clickTwice(element: Locator, gapMs: number, device: "mouse" | "touch" = "mouse") {
    const point = await this.prepareClick(element);
    const session = await this.page.context().newCDPSession(this.page);
    const startSeconds = Date.now() / 1000;
    // Explicit timestamps keep the gap exact on a loaded machine.
    for (const timestamp of [startSeconds, startSeconds + gapMs / 1000]) {
      if (device === "mouse")
        for (const type of ["mousePressed", "mouseReleased"] as const)
          await session.send("Input.dispatchMouseEvent", { ...point, type, timestamp, button: "left", clickCount: 1 });
      else
        for (const [type, touchPoints] of [
          ["touchStart", [point]],
          ["touchEnd", []],
        ] as const)
          await session.send("Input.dispatchTouchEvent", { type, timestamp, touchPoints: [...touchPoints] });
      await sleep(gapMs);
    }
    this.lastClick = { ...point, time: performance.now() };
  }

  clickButton = (name: Name, scope?: Scope) => this.clickElement(this.getButton(name, scope));
  clickLink = (name: Name, scope: Scope = this.page) => this.clickElement(scope.getByRole("link", { name }).first());
  selectRadio = (name: Name) => this.clickElement(this.page.getByRole("radio", { name }));
  expandDetails = (title: Name, scope: Scope = this.page) =>
    this.clickElement(scope.locator("summary", { hasText: title }));

  async openTab(sectionName: string, pageName?: string) {
    for (const [label, name] of [
      ["Sections", sectionName],
      ["Pages", pageName],
    ]) {
      if (name === undefined) return;
      const navigation = this.page.getByRole("navigation", { name: label, exact: true });
      await this.clickLink(name, navigation);
      await navigation.locator("[aria-current]", { hasText: name }).waitFor();
    }
  }

  waitForText = (text: Name, scope: Scope = this.page) => scope.getByText(text).first().waitFor();
  waitForTextToVanish = (text: Name) => this.page.getByText(text).first().waitFor({ state: "detached" });
  waitForNetworkLayout = () => this.page.locator('.network [aria-busy="false"]').waitFor();
  countText = (text: Name) => this.page.getByText(text).count();

  /** Clicks a button, and returns the file that it downloads. */
  async downloadFile(buttonName: string) {
    const [download] = await Promise.all([this.page.waitForEvent("download"), this.clickButton(buttonName)]);
    const bytes = await readFile(await download.path());
    return { name: download.suggestedFilename(), text: bytes.toString(), base64: bytes.toString("base64") };
  }

  /** Waits until the network's canvas has a pixel of approximately the theme color `colorName`. */
  async waitForCanvasColor(colorName: string) {
    const hasColor = (name: string) => {
      const canvas = document.querySelector("canvas");
      const pixels = canvas?.getContext("2d")?.getImageData(0, 0, canvas.width, canvas.height).data ?? [];
      const hexPairs = `${getComputedStyle(document.body).getPropertyValue(`--${name}`)}ff`.match(/\w\w/g) ?? [];
      const expected = hexPairs.map((pair) => parseInt(pair, 16));
      for (let offset = 0; offset < pixels.length; offset += 4)
        if (expected.every((value, channel) => Math.abs(value - (pixels[offset + channel] ?? 0)) < 24)) return true;
      return false;
    };
    await this.page.waitForFunction(hasColor, colorName, { polling: 200 });
  }

  private async runAxe(name: string, options: axe.RunOptions = {}) {
    if (!(await this.page.evaluate(() => "axe" in window))) await this.page.evaluate(axe.source);
    const violations = await this.page.evaluate(async (runOptions) => {
      const results = await (window as unknown as { axe: typeof axe }).axe.run({
        ...runOptions,
        resultTypes: ["violations"],
      });
      return results.violations.flatMap(({ id, nodes }) =>
        nodes.map((node) => `${id}: ${node.html} ${node.failureSummary}`),
      );
    }, options);
    this.violations.push(...violations.slice(0, 3).map((violation) => `${name}: ${violation}`));
  }

  async assertNoOverflow(name: string) {
    const hasNoOverflow = () => document.documentElement.scrollWidth <= innerWidth;
    await this.page
      .waitForFunction(hasNoOverflow)
      .catch(() => assert.fail(`the page ${name} is wider than the screen`));
  }

  /** Waits for the page to load, runs axe-core, and checks that the page fits a phone. */
  async checkPage(name: string) {
    const { page } = this;
    await page.waitForFunction(() => !document.querySelector(".spinner"));
    await page.mouse.move(0, 0);
    await this.runAxe(name);
    if (this.config.screenshotDirectory) {
      await this.saveScreenshot(`${name}-light`);
      await page.emulateMedia({ colorScheme: "dark" });
      await this.saveScreenshot(`${name}-dark`);
      await this.runAxe(`${name}-dark`, { runOnly: ["color-contrast"] });
      await page.emulateMedia({ colorScheme: "light" });
    }
    await page.setViewportSize(PHONE_VIEWPORT);
    await this.saveScreenshot(`${name}-phone`);
    await this.assertNoOverflow(name);
    await page.setViewportSize(DESKTOP_VIEWPORT);
  }

  async saveScreenshot(name: string, { isFullPage = true } = {}) {
    if (!this.config.screenshotDirectory) return;
    await sleep(250);
    const fullPage = isFullPage && (await this.page.locator("dialog").count()) === 0;
    await this.page.screenshot({ path: `${this.config.screenshotDirectory}/${name}.png`, fullPage });
  }
}
