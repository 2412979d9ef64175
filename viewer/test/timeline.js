import assert from "node:assert/strict";
import { test } from "node:test";
import { addressWith, pixelsOf, spot, textOf, tooltipAt, visit } from "./browser.js";

/** One step of the page "late", with rank 0 in the upper half and rank 1 in the lower. */
const STEP = "late#section=timeline&from=2&to=3";

/**
 * The time at which the call under the pointer starts.
 * @param {string} tooltip
 */
function startIn(tooltip) {
  return Number(tooltip.match(/from ([\d.]+) s/)?.[1]);
}

test("a finding leads to its moment, with the cause and the waits marked", () =>
  visit("late", async (page) => {
    const whole = await textOf(page, "#status");
    await page.getByRole("link", { name: "See it on the timeline" }).first().click();
    assert.notEqual(await textOf(page, "#status"), whole);
    assert.ok(((await page.locator("#lanes").boundingBox())?.y ?? NaN) < 400);
    for (const colour of ["blamed", "sender", "ink"])
      assert.ok((await pixelsOf(page, colour)) > 500, colour);
    await page.goBack();
    assert.equal(await textOf(page, "#status"), whole);
  }));

test("a tooltip gives the path, the times and the call waited for", async () => {
  const wait =
    "MPI_Recv rank 0 Call path main > MPI_Recv Time 0.69 s, from 2.3000 s to 2.9900 s " +
    "Receives 8 B from rank 1 Waiting 0.60 s, late sender " +
    "Waits for main > MPI_Send on rank 1 Phase main loop Iteration 3";
  await visit(STEP, async (page) => {
    assert.equal(await tooltipAt(page, 0.6, 0.25), wait);
    assert.match(
      await tooltipAt(page, 0.94, 0.75),
      /^MPI_Send rank 1 .* Sends 8 B to rank 0 Phase/,
    );
  });
  await visit("far", async (page) => {
    assert.match(await tooltipAt(page, 0.26, 0.25), /^MPI_Recv rank 0 .* 0.69 s/);
  });
});

test("Ctrl and the wheel zoom at the pointer, a drag pans, and the address keeps it", async () => {
  let [address, seen] = ["", ""];
  await visit("late#section=timeline&from=0&to=10", async (page) => {
    const before = await tooltipAt(page, 0.45, 0.75);
    await page.keyboard.down("Control");
    for (let turn = 0; turn < 4; turn++) await page.mouse.wheel(0, -100);
    await page.keyboard.up("Control");
    await addressWith(page, /from=3\./);
    assert.match(await textOf(page, "#status"), /^2.5 s of 10 s/);
    assert.equal(startIn(await tooltipAt(page, 0.451, 0.75)), startIn(before));
    await page.mouse.down();
    await page.locator("#lanes").hover({ position: await spot(page, 0.051, 0.75) });
    await page.mouse.up();
    seen = await tooltipAt(page, 0.451, 0.75);
    assert.equal(startIn(seen), startIn(before) + 1);
    address = await addressWith(page, /from=4\./);
  });
  await visit(`late#${address}`, async (page) =>
    assert.equal(await tooltipAt(page, 0.451, 0.75), seen),
  );
});

test("a click on the overview moves the window there", () =>
  visit(STEP, async (page) => {
    await page.locator("#overview").click({ position: { ...(await spot(page, 0.75, 0)), y: 30 } });
    assert.equal(startIn(await tooltipAt(page, 0.5, 0.75)), 7);
  }));

test("the keyboard alone goes from a finding to a wait and on to its cause", () =>
  visit("late#show=waits", async (page) => {
    const press = async (/** @type {string[]} */ ...keys) => {
      for (const key of keys) await page.keyboard.press(key);
    };
    for (let left = 30; left > 0 && !/timeline$/.test(await textOf(page, ":focus")); left--)
      await press("Tab");
    await press("Enter", "Home", "+", "ArrowRight");
    assert.match(await textOf(page, "#status"), /^5 s of 10 s/);
    await press("ArrowDown");
    assert.match(await textOf(page, "#pick"), /^solve rank 0 .* from 6\.0/);
    await press("n");
    assert.match(await textOf(page, "#pick"), /^MPI_Recv rank 0 .* Waiting 0.60 s/);
    await press("Enter");
    assert.match(await textOf(page, "#pick"), /^MPI_Send rank 1 .* from 6\.9/);
  }));

test("each layer can be shown and hidden", () =>
  visit(`${STEP}&finding=0&show=`, async (page) => {
    const picture = async () => {
      await textOf(page, "#status");
      return page
        .locator("#lanes")
        .evaluate((canvas) => /** @type {HTMLCanvasElement} */ (canvas).toDataURL());
    };
    const bare = await picture();
    assert.equal(await pixelsOf(page, "sender"), 0);
    for (const name of ["Waits", "Messages", "Critical path", "Iterations"]) {
      await page.getByRole("checkbox", { name }).check();
      assert.notEqual(await picture(), bare, name);
      await page.getByRole("checkbox", { name }).uncheck();
      assert.equal(await picture(), bare, name);
    }
  }));

test("a search fades the rest, and Enter goes to the next call", () =>
  visit(STEP, async (page) => {
    const search = page.locator("#timeline").getByRole("searchbox");
    await search.fill("send");
    assert.equal(await pixelsOf(page, "sender"), 0);
    assert.ok((await pixelsOf(page, "runtime")) > 1000);
    await search.press("Enter");
    await search.press("Enter");
    assert.match(await textOf(page, "#pick"), /^MPI_Send rank 1 .* from 3\.9/);
    await search.fill("none such");
    assert.match(await textOf(page, "#status"), /No routine has that name/);
  }));

test("threads fold under their rank", () =>
  visit("threads", async (page) => {
    const height = async () => (await spot(page, 0, 1)).y;
    const before = await height();
    assert.match(await tooltipAt(page, 0.5, 0.3), /rank 0, thread [1-9]/);
    await page.locator("#lanes").click({ position: { x: 20, y: 61 } });
    assert.ok((await height()) < before);
    assert.doesNotMatch(await tooltipAt(page, 0.5, 0.4), /rank 0/);
  }));

test("among 4,096 ranks the guilty one is visible, and a row opens into its ranks", () =>
  visit("wide", async (page) => {
    assert.match(await textOf(page, "#status"), /busiest of up to 64 ranks/);
    assert.ok((await pixelsOf(page, "blamed")) > 8000);
    await page.locator("select[name=finding]").selectOption("0");
    assert.match(await tooltipAt(page, 0.3, 2741 / 4096 - 0.005), /^work rank 2741 /);
    await page.locator("#lanes").click({ position: { x: 20, y: 58 } });
    assert.match(await tooltipAt(page, 0.3, 0.995), /^MPI_Barrier rank 63 .* on rank 2741/);
  }));

test("a large trace has single calls at its finding, and summaries elsewhere", async () => {
  await visit("long", async (page) => {
    const summary =
      /^Summary rank 0 .* from (\S+) s to (\S+) s Computing (\d+)%, mostly work Waiting (\d+)%/;
    const found = (await tooltipAt(page, 0.5, 0.25)).match(summary);
    assert.ok(found);
    const [, from, to, computing, waiting] = found.map(Number);
    // Each step takes 2.001 s, and rank 0 computes in its first second.
    const computedBy = (/** @type {number} */ time) =>
      Math.floor(time / 2.001) + Math.min(time % 2.001, 1);
    const share = (100 * (computedBy(to) - computedBy(from))) / (to - from);
    assert.ok(Math.abs(computing - share) <= 1 && Math.abs(waiting + share - 100) <= 1, `${share}`);
    await page.getByRole("link", { name: "See it on the timeline" }).first().click();
    assert.match(await textOf(page, "#status"), /Every call is shown/);
  });
  await visit("long#from=19000&to=19100", async (page) => {
    assert.match(
      await textOf(page, "#status"),
      /Summaries of .* from = 19000.00, to = 19100.00\)$/,
    );
  });
  await visit("window", async (page) => {
    assert.match(await textOf(page, "#status"), /^100 s of 100 s.* Every call is shown/);
  });
});

test("the search takes typed text, counts its hits and lets Tab go", () =>
  visit(STEP, async (page) => {
    await page.locator("#timeline").getByRole("searchbox").click();
    const before = await textOf(page, "#status");
    await page.keyboard.press("Enter");
    assert.equal(await textOf(page, "#status"), before);
    await page.keyboard.type("mpi_send ");
    assert.match(await textOf(page, "#status"), /Found: 10 calls/);
    await page.keyboard.press("Tab");
    await page.keyboard.type("1");
    await page.keyboard.press("Tab");
    await page.keyboard.type("1");
    assert.match(await tooltipAt(page, 0.94, 0.25), /^MPI_Send rank 1/);
  }));

test("a range of ranks may be given backwards", () =>
  visit("wide#section=timeline&first=5&last=2", async (page) => {
    assert.match(await tooltipAt(page, 0.1, 0.01), /^work rank 2 /);
    assert.match(await tooltipAt(page, 0.1, 0.99), /^work rank 5 /);
  }));

test("a send leads to its receive, which leads back", () =>
  visit(`${STEP}&finding=0`, async (page) => {
    await page.locator("#lanes").click({ position: await spot(page, 0.94, 0.75) });
    assert.ok((await pixelsOf(page, "accent")) > 100);
    await page.getByRole("button", { name: "Go to the receive on rank 0" }).click();
    assert.match(await textOf(page, "#pick"), /^MPI_Recv rank 0 .* Receives 8 B from rank 1/);
    await page.getByRole("button", { name: "Go to the send on rank 1" }).click();
    assert.match(await textOf(page, "#pick"), /^MPI_Send rank 1 .* from 2\.9/);
  }));

test("a plain wheel scrolls the page, and a sideways one pans", () =>
  visit(STEP, async (page) => {
    await tooltipAt(page, 0.5, 0.5);
    await page.mouse.wheel(300, 0);
    await addressWith(page, /from=2\.2/);
    const top = await page.evaluate(() => scrollY);
    await page.mouse.wheel(0, 200);
    await page.waitForFunction((before) => scrollY > before, top);
    assert.match(await textOf(page, "#status"), /^1 s of/);
  }));

test("the band of iterations has a tooltip", () =>
  visit(STEP, async (page) => {
    await page.locator("#lanes").hover({ position: { x: 400, y: 45 } });
    assert.equal(await textOf(page, "#tooltip"), "Phase main loop Iteration 3");
  }));
