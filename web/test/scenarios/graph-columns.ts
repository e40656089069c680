import assert from "node:assert/strict";
import type { DashboardPage } from "../dashboard-page.ts";

/** Uploads a star of 2,708 authors as `edge_id,author1,author2`, with no attributes. */
export default async function testGraphColumns(dashboard: DashboardPage, { edgeFile }: { edgeFile: string }) {
  await dashboard.signIn("graphs");
  await dashboard.getField("Graph or edges").setInputFiles(edgeFile);
  await dashboard.getRegion("Preview").getByRole("columnheader", { name: "author2" }).waitFor();
  assert.ok(await dashboard.getButton("Upload").isDisabled(), "an ambiguous table needs a choice");
  await dashboard.checkPage("graph-preview");
  await dashboard.getField("Source column").selectOption("author1");
  await dashboard.getField("Target column").selectOption("author2");
  await dashboard.waitForText("Preview: 2,708 nodes, 2,707 edges");
  await dashboard.clickButton("Upload");

  await dashboard.waitForText("a table of nodes that has an id column and a class column");
  await dashboard.checkPage("graph-without-attributes");
  await dashboard.openTab("Insights");
  await dashboard.expandDetails("Method and options");
  await dashboard.getField("Method").selectOption("betweenness");
  await dashboard.clickButton("Find out");
  const topRow = await dashboard.getRegion("Answer").locator("tbody tr").first().innerText();
  assert.match(topRow, /\b3,662,571\b/, "the number of pairs of leaves is not rounded");
}
