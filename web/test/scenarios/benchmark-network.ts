import type { DashboardPage } from "../dashboard-page.ts";

const DRAG_STEP_COUNT = 120;

/** Returns the milliseconds between frames while `action` runs. */
async function measureFrameIntervals({ page }: DashboardPage, action: () => Promise<unknown>) {
  const recorder = await page.evaluateHandle(() => {
    const state = { times: [] as number[], isRecording: true };
    const recordFrame = (time: number) => {
      state.times.push(time);
      if (state.isRecording) requestAnimationFrame(recordFrame);
    };
    requestAnimationFrame(recordFrame);
    return state;
  });
  await action();
  return recorder.evaluate((state) => {
    state.isRecording = false;
    return state.times.slice(1).map((time, index) => time - (state.times[index] ?? 0));
  });
}

export default async function measureNetworkFrames(dashboard: DashboardPage, { session }: { session: string }) {
  const { page } = dashboard;
  const dragNetwork = async () => {
    await page.mouse.move(400, 500);
    await page.mouse.down();
    await page.mouse.move(700, 560, { steps: DRAG_STEP_COUNT });
    await page.mouse.up();
  };
  await dashboard.signIn(`${session}/network`);
  await page.locator(".network canvas").waitFor();
  const layout = await measureFrameIntervals(dashboard, dashboard.waitForNetworkLayout);
  await dashboard.saveScreenshot("network-large");
  const dragged = await measureFrameIntervals(dashboard, dragNetwork);
  await page.reload();
  await page.locator(".network canvas").waitFor();
  return {
    "during the layout": layout,
    dragged,
    "dragged during the layout": await measureFrameIntervals(dashboard, dragNetwork),
  };
}
