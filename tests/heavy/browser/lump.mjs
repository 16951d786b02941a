// Usage: node lump.mjs NAME
// Checks that stipple.html shows all of the module "app" as one function of that name.
import assert from "node:assert/strict";
import { checkPage, openTab, tableRows } from "./browser.mjs";

await checkPage("stipple.html", async (page) => {
  const rows = (await tableRows(page)).filter((row) => row.Module === "app");
  assert.deepEqual(
    rows.map((row) => row.Function),
    [process.argv[2]],
  );
  // What is typed into a filter is text, not the page's keys.
  await openTab(page, "Source");
  const filter = page.getByRole("searchbox", { name: "Filter" });
  await filter.pressSequentially("it1");
  assert.equal(await filter.inputValue(), "it1");
});
