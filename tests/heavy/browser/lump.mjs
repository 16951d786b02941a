// Usage: node lump.mjs NAME
// Checks that stipple.html shows all of the module "app" as one function of that name.
import assert from "node:assert/strict";
import { checkPage, tableRows } from "./browser.mjs";

await checkPage("stipple.html", async (page) => {
  const rows = (await tableRows(page)).filter((row) => row.Module === "app");
  assert.deepEqual(
    rows.map((row) => row.Function),
    [process.argv[2]],
  );
});
