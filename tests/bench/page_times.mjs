// Usage: node page_times.mjs PAGE | node page_times.mjs --speedscope SCRIPT
// Prints the seconds until the flame graph is on screen, and for a page those of its slowest zoom.
import { createRequire } from "node:module";
import { pathToFileURL } from "node:url";
import { fragmentOf, withBrowser } from "../heavy/browser/browser.mjs";

/** Runs in the page. Gives the time since it began to load, once a frame has been drawn. */
const afterFrame = () =>
  new Promise((done) => requestAnimationFrame(() => setTimeout(() => done(performance.now()))));

/** From the click to the next frame. */
async function timeZoom(page, row) {
  const before = await fragmentOf(page);
  await page.evaluate(`window.zoomed = new Promise((done) => addEventListener("click",
    ({ timeStamp }) => (${afterFrame})().then((now) => done(now - timeStamp)),
    { once: true })); 0`);
  await page.click("#flame canvas", { position: { x: 100, y: 10 + 19 * row } });
  const time = await page.evaluate("zoomed");
  if ((await fragmentOf(page)) === before) throw new Error("the click did not zoom");
  return time;
}

async function timePage(page, path) {
  await page.goto(pathToFileURL(path).href, { waitUntil: "commit" });
  await page.waitForFunction(() => document.querySelector("#flame canvas"));
  const drawn = await page.evaluate(afterFrame);
  const zooms = [];
  for (const row of [5, 6, 6, 0]) zooms.push(await timeZoom(page, row));
  return [drawn, Math.max(...zooms)];
}

async function timeSpeedscope(page, script) {
  const index = createRequire(import.meta.url).resolve("speedscope/dist/release/index.html");
  await page.goto(`${pathToFileURL(index)}#localProfilePath=${script}`, { waitUntil: "commit" });
  await page.waitForFunction(() => document.title.endsWith(" - speedscope"));
  return [await page.evaluate(afterFrame)];
}

const [first, second] = process.argv.slice(2);
const times = second
  ? await withBrowser((page) => timeSpeedscope(page, second), ["--enable-unsafe-swiftshader"])
  : await withBrowser((page) => timePage(page, first));
console.log(...times.map((time) => time / 1000));
