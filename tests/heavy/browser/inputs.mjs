// Pages of unusual profiles.
import assert from "node:assert/strict";
import {
  assertShare,
  clickHere,
  hoverBox,
  openTab,
  pressButton,
  selectFunction,
  tableRows,
  TABS,
  textOf,
} from "./browser.mjs";

export async function hostile(page) {
  const { NAME, THREAD } = process.env;
  async function assertShownAsText(selector, text) {
    const shown = await textOf(page, selector);
    assert.ok(shown.includes(text), `${selector} shows ${shown}`);
    assert.equal(await page.locator("img").count(), 0);
  }
  assert.ok((await page.title()).includes(NAME));
  await assertShownAsText("h1", NAME);
  await assertShownAsText("#timeline", THREAD);
  assert.ok(await hoverBox(page, NAME, 0.3));
  await clickHere(page);
  await assertShownAsText(".crumbs", NAME);
  await selectFunction(page, NAME);
  await assertShownAsText(".callers", NAME);
  await openTab(page, "Source");
  await assertShownAsText(".source-file", NAME);
  await assertShownAsText(".source-listing tbody", `/* ${NAME} */`);
  await openTab(page, "Addresses");
  await assertShownAsText("#addresses aside", NAME);
}

/** Should a name ever become markup, the page's policy still lets nothing load or run. */
export async function policy(page, faults) {
  const blocked = await page.evaluate(async () => {
    const script = Object.assign(document.createElement("script"), { text: "window.ran = true" });
    document.body.append(script);
    return [!window.ran, await fetch("data:,").then(() => false, () => true)];
  });
  assert.deepEqual(blocked, [true, true]);
  await page.title();
  for (const fault of faults.splice(0)) assert.match(fault, /Content Security Policy/);
}

export async function base(page) {
  assert.match(await textOf(page, "header"), /Before:[^]*After:/);
  const grown = await hoverBox(page, "callers", 0.5);
  assert.match(grown.text, /Before 0 ms[^]*new/);
  assert.ok(grown.color[0] > grown.color[2] + 50, `${grown.color} is not warm`);
  await pressButton(page, "Before (shows what is gone)");
  const gone = await hoverBox(page, "functions", 0.5);
  assert.match(gone.text, /after 0 ms[^]*gone/);
  assert.ok(gone.color[2] > gone.color[0] + 50, `${gone.color} is not cool`);
  const rows = await tableRows(page);
  const changeOf = (name) => rows.find((row) => row.Function === name)["Total change"];
  assert.match(changeOf("half"), /^−[45]\d\d ms$/);
  assert.match(changeOf("calls_thrice"), /^\+[678]\d\d ms$/);
  assert.equal(rows.filter((row) => row.Function === "main").length, 1);
  await selectFunction(page, "half");
  for (const tab of TABS) await openTab(page, tab);
}

export async function empty(page) {
  for (const tab of TABS) {
    await openTab(page, tab);
    assert.match(await textOf(page, "main"), /No (time|function|samples)/);
    for (const key of ["ArrowDown", "ArrowDown", "Enter"]) await page.keyboard.press(key);
    assert.doesNotMatch(await textOf(page, "body"), /NaN|undefined|Infinity/);
  }
}

/** Of 75 samples in half and 25 in fifth. */
export async function histogram(page) {
  assert.match(await textOf(page, "header"), /100 samples/);
  assertShare((await hoverBox(page, "half", 0.5)).text, 75);
  assertShare((await hoverBox(page, "fifth", 0.9)).text, 25);
  for (const tab of TABS) {
    await openTab(page, tab);
    assert.doesNotMatch(await textOf(page, "body"), /NaN|undefined|Infinity|\d ms/);
  }
  assertShare(await textOf(page, "#addresses [role=option]"), 75);
}

/** Of a recursion thousands deep. */
export async function deep(page) {
  assertShare((await tableRows(page)).find((row) => row.Function === "descend").Total, 95, 5.01);
  await selectFunction(page, "descend");
  for (const tab of TABS) await openTab(page, tab);
  await page.keyboard.press("i");
  assert.ok(await hoverBox(page, "descend", 0.5));
}
