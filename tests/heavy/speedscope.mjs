// Opens a file in speedscope, and prints the rows of its Sandwich view for each of its threads:
// the total as shown, a tab, and the name. Usage: node speedscope.mjs FILE
import { readFileSync, writeFileSync } from "node:fs";
import { resolve } from "node:path";
import { withBrowser } from "./browser/browser.mjs";

const application = new URL("../node_modules/speedscope/dist/release/index.html", import.meta.url);
const file = readFileSync(process.argv[2]);
const { name, profiles } = JSON.parse(file);

// speedscope's own command hands it a file in the same way.
const loader = resolve("loader.js");
writeFileSync(loader, `speedscope.loadFileFromBase64("p.json", "${file.toString("base64")}");`);

async function printRows(page) {
  await page.setViewportSize({ width: 800, height: 1400 }); // only rows in view exist
  await page.goto(`${application}#localProfilePath=${loader}`);
  await page.waitForFunction((title) => document.title.startsWith(title), name);
  await page.keyboard.press("3");
  for (const [index, profile] of profiles.entries()) {
    if (index > 0) await page.keyboard.press("n");
    await page.waitForFunction((title) => document.body.innerText.includes(title), profile.name);
    const rows = page.locator("tr:has(td):visible");
    await rows.first().waitFor();
    const cells = await rows.evaluateAll((all) =>
      all.map((row) => [...row.cells].map((cell) => cell.textContent)),
    );
    for (const [total, , symbol] of cells) console.log(`${total.split(" ")[0]}\t${symbol}`);
  }
}

await withBrowser(printRows, ["--enable-unsafe-swiftshader"]);
