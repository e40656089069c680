// Runs the scenario that tests/e2e/browser.py names, and prints its result as JSON.
import { runInBrowser } from "./browser.ts";
import type { BrowserConfig, DashboardPage } from "./dashboard-page.ts";

type Scenario = (dashboard: DashboardPage, parameters: unknown) => Promise<unknown>;

const { name, config, parameters } = JSON.parse(process.env.SPOOR_SCENARIO ?? "") as {
  name: string;
  config: BrowserConfig;
  parameters: unknown;
};
const { default: runScenario } = (await import(`./scenarios/${name}.ts`)) as { default: Scenario };
console.log(JSON.stringify((await runInBrowser(config, (dashboard) => runScenario(dashboard, parameters))) ?? null));
