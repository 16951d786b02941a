// Each view of `shares functions`, which runs half, three_tenths and fifth in turn.
import assert from "node:assert/strict";
import {
  assertShare,
  clickHere,
  dragTimeline,
  fragmentOf,
  hoverBox,
  openTab,
  percentIn,
  pressButton,
  selectFunction,
  tableRows,
  textOf,
} from "./browser.mjs";
import { reportedRows, stipple } from "./report.mjs";

/** Each function's share, and a part of the flame graph's width that lies in its box. */
const SPLIT = { half: [50, 0.25], three_tenths: [30, 0.65], fifth: [20, 0.9] };

async function assertTableAgrees(page, reported, margin) {
  const rows = await tableRows(page);
  for (const [name, { self, total }] of Object.entries(reported)) {
    if (total < 5) continue;
    const row = rows.find((each) => each.Function === name);
    assertShare(row.Self, self, margin);
    assertShare(row.Total, total, margin);
  }
}

export async function shares(page) {
  const reported = reportedRows();
  assert.ok((await textOf(page, "header")).includes(stipple("report").split("\n")[0]));
  for (const [name, [share, part]] of Object.entries(SPLIT)) {
    const { text } = await hoverBox(page, name, part);
    assertShare(text, reported[name].total);
    assertShare(text, share, 8);
  }
  await assertTableAgrees(page, reported);
}

export async function flame(page) {
  const reported = reportedRows();
  await hoverBox(page, "fifth", 0.9);
  await clickHere(page);
  assert.match(await textOf(page, ".crumbs"), /functions\s*›\s*fifth/);
  assert.ok(await hoverBox(page, "fifth", 0.1));
  await pressButton(page, "all");
  const plain = await hoverBox(page, "half", 0.25);

  await page.fill("#search", "TENTHS");
  assertShare(await textOf(page, "#matched"), reported.three_tenths.total);
  assert.notDeepEqual((await hoverBox(page, "half", 0.25)).color, plain.color);
  await page.fill("#search", "(");
  assert.equal(await textOf(page, "#matched"), "No match");
  await page.fill("#search", "");

  await pressButton(page, "Inverted");
  assertShare((await hoverBox(page, "churn", 0.5)).text, reported.churn.self);
  assert.match((await hoverBox(page, "half", 0.25)).text, /Through this caller/);
}

export async function table(page) {
  const column = async (title) => (await tableRows(page)).map((row) => row[title]);
  const sortBy = (title) => page.locator("#functions th button", { hasText: title }).click();
  const assertFalling = (numbers) => assert.deepEqual(numbers, [...numbers].sort((a, b) => b - a));
  assert.equal((await column("Function"))[0], "churn");
  await sortBy("Total");
  assertFalling((await column("Total")).map(percentIn));
  await sortBy("Total");
  assertFalling((await column("Total")).map(percentIn).reverse());
  await sortBy("Function");
  const names = await column("Function");
  assert.deepEqual(names.filter((name) => name in SPLIT), ["fifth", "half", "three_tenths"]);

  const reported = reportedRows();
  await selectFunction(page, "functions");
  const [callers, callees] = await page.locator(".callers ul").allInnerTexts();
  assert.match(callers, /^100\.0%[^%]*main$/);
  assert.match(callees, /half[^]*three_tenths[^]*fifth/);
  assertShare(callees, (100 * reported.half.total) / reported.functions.total, 0.1);
}

export async function source(page) {
  await selectFunction(page, "functions");
  await openTab(page, "Source");
  const line = page.locator("#source tr", { hasText: "three_tenths();" });
  assertShare(await line.innerText(), reportedRows().three_tenths.total);
  await line.getByRole("button").click();
  assert.match(await textOf(page, "#source [aria-current]"), /SPINNER\(three_tenths, 300\)/);
}

export async function timeline(page) {
  await dragTimeline(page, 0.02, 0.2);
  const [from, to] = new URLSearchParams((await fragmentOf(page)).slice(1)).get("range").split(",");
  const reported = reportedRows(`--from=${from}ms`, `--to=${to}ms`);
  assert.ok(reported.half && !reported.fifth);
  assert.equal(await hoverBox(page, "fifth", 0.9), null);
  await assertTableAgrees(page, reported, 2);
  for (const tab of ["Functions", "Source", "Addresses"]) {
    await openTab(page, tab);
    const listed = await textOf(page, "main :is([role=grid], [role=listbox]):visible");
    assert.match(listed, /half/);
    assert.doesNotMatch(listed, /fifth/);
  }
  await page.keyboard.press("Escape");
  await assertTableAgrees(page, reportedRows());
}

export async function addresses(page) {
  await openTab(page, "Addresses");
  const all = JSON.parse(stipple("report", "--json")).samples;
  for (const power of [0, 6, 12]) {
    await page.getByRole("slider", { name: "Bucket" }).fill(String(power));
    const csv = stipple("export", "--format=csv", `--granularity=${2 ** power}`);
    const buckets = csv.trim().split("\n").slice(1).map((line) => line.split(",").map(Number));
    const hottest = await textOf(page, "#addresses [role=option]");
    const [, count] = buckets.find(([address]) => address === Number(/0x[\da-f]+/.exec(hottest)));
    assertShare(hottest, (100 * count) / all, 1);
    assertShare(hottest, (100 * Math.max(...buckets.map((bucket) => bucket[1]))) / all, 1);
  }
}
