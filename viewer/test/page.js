import assert from "node:assert/strict";
import { test } from "node:test";
import axe from "axe-core";
import {
  drawn,
  isOnScreen,
  pagesLike,
  pixelsOf,
  spot,
  textOf,
  tooltipAt,
  visit,
  visitEach,
} from "./browser.js";

test("the first screen has the verdict, the finding with its gain, and the account", () =>
  visit("late", async (page) => {
    for (const part of [".verdict", ".findings > li:first-child .gain", "#account"]) {
      const box = await page.locator(part).boundingBox();
      assert.ok(box && box.y + box.height < 800, part);
    }
    assert.match(await textOf(page, "#account"), /late sender 6 s/);
  }));

test("every format's page can be used without a complaint or a request", async () => {
  const names = pagesLike(/^(format-|comparison|scaling)/);
  assert.ok(names.length >= 9);
  await visitEach(names, async (page, name) => {
    assert.notEqual(await textOf(page, ".verdict"), "", name);
    for (const link of await page.locator(".findings li:first-child a").all()) await link.click();
    if (await page.locator("#lanes").count()) {
      assert.match(await tooltipAt(page, 0.5, 0.1), /rank \d/, name);
      await page.locator("#lanes").focus();
      for (const key of ["ArrowDown", "+", "n", "Enter", " "]) await page.keyboard.press(key);
    }
    await drawn(page);
  });
});

test("names from a file stay text", () =>
  visit(
    "hostile#find=<b>&search=<img&from=x&finding=1e9&lane=-1&at=0&sort=constructor",
    async (page) => {
      const name = "</script><img src=x><!--&amp;";
      assert.equal(await page.title(), "</title><b>");
      assert.ok((await tooltipAt(page, 0.05, 0.75)).includes(`main > ${name}`));
      assert.equal(await textOf(page, "#tree mark"), name);
      assert.ok((await textOf(page, ".findings")).includes("</script><img"));
      assert.equal(await page.locator("img, h1 b").count(), 0);
    },
  ));

test("tables sort by the value and not by its text", () =>
  visit("late", async (page) => {
    const heading = page.locator("#routines").getByRole("button", { name: "Time", exact: true });
    await heading.click();
    await heading.click();
    assert.equal(await textOf(page, "#routines td:first-child"), "main MPI_Send MPI_Recv solve");
  }));

test("on a phone nothing is too wide, and the timeline follows a tap and a pinch", async () => {
  const phone = { viewport: { width: 360, height: 700 }, hasTouch: true, deviceScaleFactor: 2 };
  for (const name of ["hostile", "profile", "scaling", "comparison"]) {
    await visit(
      name,
      async (page) => {
        assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 360, name);
      },
      phone,
    );
  }
  await visit(
    "late#section=timeline&from=0&to=1",
    async (page) => {
      await page.locator("#lanes").tap({ position: await spot(page, 0.6, 0.25) });
      assert.match(await textOf(page, "#pick"), /Waits for main > MPI_Send on rank 1/);
      assert.ok(await isOnScreen(page.locator("#pick strong")));
      const y = ((await page.locator("#lanes").boundingBox())?.y ?? NaN) + 76;
      const session = await page.context().newCDPSession(page);
      const fingers = (/** @type {number} */ reach) =>
        [200 - reach, 200 + reach].map((x) => ({ x, y }));
      await session.send("Input.dispatchTouchEvent", {
        type: "touchStart",
        touchPoints: fingers(25),
      });
      await session.send("Input.dispatchTouchEvent", {
        type: "touchMove",
        touchPoints: fingers(100),
      });
      await drawn(page);
      assert.match(await textOf(page, "#status"), /^0.25 s of/);
    },
    phone,
  );
});

test("without JavaScript the findings and the tables can be read", () =>
  visit(
    "late",
    async (page) => {
      const text = await page.locator("main").innerText();
      for (const part of [/solve/, /late sender/, /main > MPI_Recv/, /timeline needs JavaScript/]) {
        assert.match(text, part);
      }
      assert.equal(
        await page.locator("canvas:visible, input:visible, .actions:visible").count(),
        0,
      );
    },
    { javaScriptEnabled: false },
  ));

test("print has the timeline and whole tables, and no controls", () =>
  visit("wide", async (page) => {
    await page.setViewportSize({ width: 718, height: 1000 });
    await page.emulateMedia({ media: "print" });
    assert.ok((await pixelsOf(page, "collective")) > 1000);
    assert.equal(await page.locator("nav:visible, .controls:visible").count(), 0);
    const cut = await page
      .locator(".table")
      .evaluateAll((tables) =>
        tables.filter(
          (table) => table.scrollHeight > table.clientHeight + 1 || table.scrollWidth > 718,
        ),
      );
    assert.equal(cut.length, 0);
  }));

test("reports of several runs lead with their verdict", async () => {
  for (const name of ["comparison", "scaling"]) {
    await visit(name, async (page) => {
      assert.match(await textOf(page, "section:first-child .verdict"), /\d/);
    });
  }
});

test("a table sorts and searches all of its rows, and counts them", () =>
  visit("wide", async (page) => {
    assert.equal(await textOf(page, "#ranks [role=status]"), "200 of 4,096 rows");
    const heading = page.locator("#ranks").getByRole("button", { name: "Rank", exact: true });
    await heading.click();
    assert.equal(await textOf(page, "#ranks tbody tr:first-child td:first-child"), "4095");
    await page.locator("#ranks").getByRole("searchbox").click();
    await page.keyboard.type("3999");
    assert.equal(await textOf(page, "#ranks tbody td:first-child"), "3999");
  }));

test("a comparison colours each change by its own sign, and shows its intervals", () =>
  visit("regression", async (page) => {
    assert.match(await textOf(page, "#functions tr:has(.worse)"), /solve/);
    assert.match(await textOf(page, "#functions tr:has(.better)"), /rest/);
    assert.ok((await page.locator(".changes .interval").count()) >= 2);
  }));

test("a recording's finding has its hottest lines, and a deadlock its ranks", async () => {
  await visit("recording", async (page) => {
    assert.match(await textOf(page, ".lines"), /^100% in ring.c:16$/);
    assert.match(await textOf(page, ".gain"), /to gain \(.* to .*\)/);
  });
  await visit("deadlock", async (page) => {
    assert.match(await textOf(page, "#standstill tbody"), /0 MPI_Recv .* 21 1 .* 1 MPI_Recv/);
  });
});

test("Tab passes through the whole page", () =>
  visit("late", async (page) => {
    const seen = new Set();
    for (let left = 200; left > 0 && !seen.has("problems") && !seen.has("message-sizes"); left--) {
      await page.keyboard.press("Tab");
      seen.add(await page.evaluate(() => document.activeElement?.closest("section")?.id));
    }
    for (const section of ["findings", "timeline", "tree", "routines", "message-sizes"]) {
      assert.ok(seen.has(section), section);
    }
  }));

test("axe-core finds nothing serious", async () => {
  for (const name of ["late", "profile", "regression", "scaling", "recording", "deadlock"]) {
    await visit(name, async (page) => {
      await page.evaluate(axe.source);
      /** @type {import("axe-core").AxeResults} */
      const { violations } = await page.evaluate("axe.run()");
      const serious = violations.filter(
        ({ impact }) => impact === "serious" || impact === "critical",
      );
      assert.deepEqual(
        serious.map(({ id, nodes }) => `${id}: ${nodes[0].html}`),
        [],
        name,
      );
    });
  }
});
