import assert from "node:assert/strict";
import { test } from "node:test";
import { addressWith, textOf, visit } from "./browser.js";

const NAMES = "#tree td.name";

test("a finding leads to its call path, with its spread over the ranks", () =>
  visit("late", async (page) => {
    await page.locator("#flame").getByText("MPI_Recv").click();
    assert.match(await textOf(page, "#node"), /^MPI_Recv .* Waiting 6 s/);
    await page.getByRole("link", { name: "Find it in the call tree" }).first().click();
    assert.match(await textOf(page, ":focus"), /^solve 12 s 12 s 0 s 20 \+3 s, rank 1$/);
    const bars = await page
      .locator("#node .bars span")
      .evaluateAll((all) => all.map((bar) => bar.getAttribute("title")));
    assert.deepEqual(bars, ["rank 0: 3 s", "rank 1: 9 s"]);
  }));

test("the tree folds, sorts and is searched, and the address keeps that", async () => {
  let address = "";
  await visit("late", async (page) => {
    assert.equal(await textOf(page, NAMES), "main solve MPI_Recv MPI_Send");
    await page.locator("#tree .fold").first().click();
    assert.equal(await textOf(page, NAMES), "main");
    await page.getByRole("button", { name: "Unfold all" }).click();
    await page.locator("#tree").getByRole("button", { name: "With callees" }).click();
    assert.equal(await textOf(page, NAMES), "main MPI_Send MPI_Recv solve");
    await page.locator("#tree").getByRole("searchbox").fill("mpi_");
    address = await addressWith(page, /search=mpi_/);
  });
  await visit(`late#${address}`, async (page) => {
    assert.equal(await textOf(page, NAMES), "main MPI_Send MPI_Recv");
  });
});

test("the keyboard walks and folds the tree", () =>
  visit("late#section=tree", async (page) => {
    await page.keyboard.press("ArrowDown");
    assert.equal(await textOf(page, "#node h3"), "MPI_Recv");
    for (const key of ["ArrowLeft", "ArrowLeft"]) await page.keyboard.press(key);
    assert.equal(await textOf(page, NAMES), "main");
    for (const key of ["ArrowRight", "End"]) await page.keyboard.press(key);
    assert.equal(await textOf(page, "#node h3"), "MPI_Send");
  }));

test("the flame graph's widths are the times, and a path can take the whole width", () =>
  visit("late", async (page) => {
    const share = async () => {
      const [graph, box] = await Promise.all(
        ["#flame", "#flame .chosen"].map((part) => page.locator(part).boundingBox()),
      );
      return ((box?.width ?? NaN) / (graph?.width ?? NaN)).toFixed(2);
    };
    assert.equal(await share(), "0.60");
    await page.getByRole("button", { name: "Widen in the graph" }).click();
    assert.equal(await share(), "1.00");
  }));

test("for a profile the tree follows the findings", () =>
  visit("profile", async (page) => {
    assert.match(await textOf(page, "nav a"), /^Findings Call tree /);
    assert.ok((await page.locator("#flame div").count()) > 2);
  }));

test("no column of the tree is cut off, from a tablet's width on", async () => {
  for (const name of ["wide", "profile"]) {
    await visit(`${name}#section=tree`, async (page) => {
      for (const width of [800, 1000, 1180, 1200, 1400]) {
        await page.setViewportSize({ width, height: 800 });
        const frame = page.locator("#tree .table");
        const hidden = await frame.evaluate((one) => one.scrollWidth - one.clientWidth);
        assert.equal(hidden, 0, `${name} at ${width}`);
      }
    });
  }
});

test("percentages are of the run, also where only MPI is timed", () =>
  visit("calls-only#section=tree", async (page) => {
    assert.match(await textOf(page, "#node"), /^MPI_Allreduce .* Own time 4 s \(20%\)/);
  }));

test("a name in the flame graph lies above the colour of its waiting", () =>
  visit("late", async (page) => {
    const box = page.locator("#flame").getByText("MPI_Recv");
    const style = await box.evaluate((one) => {
      const { backgroundSize, fontSize, lineHeight, height } = getComputedStyle(one);
      return [backgroundSize.split(" ")[1], fontSize, lineHeight, height].map(parseFloat);
    });
    const [strip, font, line, height] = style;
    assert.ok((line + font) / 2 <= height - strip);
  }));

test("a caller's waiting is that of its callees, and the cause stands out", () =>
  visit("late", async (page) => {
    assert.match(await textOf(page, "#tree tbody tr:first-child"), /^main 20 s .* 6 s 2 \+0 s/);
  }));

test("Back returns to the section and the widening that a link left", () =>
  visit("late", async (page) => {
    await page.locator("#flame").getByText("MPI_Recv").dblclick();
    await page.getByRole("button", { name: "Find on the timeline" }).click();
    assert.match(await textOf(page, "#pick"), /^MPI_Recv rank 0/);
    await page.goBack();
    await addressWith(page, /section=tree.*wide=/);
    assert.equal(await textOf(page, "#node .actions button:first-child"), "Show the whole graph");
    await page.getByRole("link", { name: "Find it in the call tree" }).click();
    assert.equal(await textOf(page, "#flame .chosen"), "solve");
  }));
