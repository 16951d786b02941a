// Getting about in the page of `shares functions`: its address, the keyboard and the themes.
import assert from "node:assert/strict";
import {
  dragTimeline,
  fragmentOf,
  openTab,
  pressButton,
  reopen,
  TABS,
  textOf,
} from "./browser.mjs";

async function pressKeys(page, keys) {
  for (const key of keys.split(" ")) await page.keyboard.press(key);
}

export async function fragment(page) {
  const shownText = () =>
    page.evaluate(() => {
      document.querySelector(".spoken")?.replaceChildren();
      return document.body.innerText;
    });
  const first = await shownText();
  await pressButton(page, "Inverted");
  await dragTimeline(page, 0.1, 0.9);
  await pressKeys(page, "1 ArrowDown Enter");
  await page.fill("#search", "half &#%,é");
  await page.mouse.move(0, 0);
  const chosen = await shownText();
  assert.match(await textOf(page, ".crumbs"), /churn/);
  await reopen(page, await fragmentOf(page));
  assert.equal(await shownText(), chosen);
  assert.equal(await page.inputValue("#search"), "half &#%,é");
  await openTab(page, "Source");
  await page.goBack();
  assert.equal(await shownText(), chosen);

  const keys = "tab zoom selected sort range threads activity module granularity theme isInverted";
  for (const value of ["%E0%A4%A", "-7", "99999999999", "NaN,Infinity", "__proto__"]) {
    await reopen(page, `#${keys.replaceAll(" ", `=${value}&`)}=${value}`);
    assert.equal(await shownText(), first, value);
  }
  await reopen(page, "#zoom=0,0,0,0&selected=0&module=0&range=0,0.001&granularity=4503599627370496");
  for (const tab of TABS) await openTab(page, tab);
}

export async function keyboard(page) {
  const shownTab = () => textOf(page, "[role=tab][aria-selected=true]");
  await pressKeys(page, "i 1 ArrowDown ArrowDown ArrowDown ArrowRight Enter");
  assert.match(await textOf(page, ".crumbs"), /churn\s*›\s*spin\s*›\s*three_tenths/);
  await pressKeys(page, "Backspace");
  assert.doesNotMatch(await textOf(page, ".crumbs"), /three_tenths/);
  await pressKeys(page, "Home 2 / f i f t h Enter ArrowDown Enter");
  assert.equal(await shownTab(), "Source");
  assert.match(await textOf(page, "#source [aria-current]"), /SPINNER\(fifth/);
  await pressKeys(page, "Escape 4 ?");
  assert.equal(await page.inputValue("#search"), "");
  assert.equal(await shownTab(), "Addresses");
  assert.ok(await page.getByRole("dialog").isVisible());
  await pressKeys(page, "Escape");
  assert.ok(await page.getByRole("dialog").isHidden());
}

export async function themes(page) {
  const isDark = () =>
    page.evaluate(() => {
      const { color, backgroundColor } = getComputedStyle(document.body);
      const [ink, paper] = [color, backgroundColor].map((rgb) => Number(rgb.match(/\d+/g)[1]));
      return Math.abs(ink - paper) > 150 ? ink > paper : "too little contrast";
    });
  assert.equal(await isDark(), false);
  await page.emulateMedia({ colorScheme: "dark" });
  await page.waitForSelector("html[data-theme=dark]");
  assert.equal(await isDark(), true);
  for (const tab of TABS) await openTab(page, tab);
  await pressKeys(page, "t");
  assert.equal(await isDark(), false);
  await page.reload();
  assert.equal(await isDark(), false);
}
