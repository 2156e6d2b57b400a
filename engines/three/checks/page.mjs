// node page.mjs OUT PICTURE: plays the sample page in headless Chromium, with the export in the folder OUT, and saves a
// picture of it and its recording. CHROMIUM names the browser.

import assert from "node:assert/strict";
import { join } from "node:path";
import { chromium } from "playwright-core";

const [out, picture] = process.argv.slice(2);
const browser = await chromium.launch({
  executablePath: process.env.CHROMIUM,
  args: ["--enable-unsafe-swiftshader", "--disable-quic"],
});
const page = await browser.newPage({ viewport: { width: 800, height: 450 } });
const faults = [];
page.on("pageerror", (error) => faults.push(error));
page.on("console", (message) => message.type() === "error" && faults.push(message.text()));
// The files are handed to the browser, so no server is needed.
await page.route("http://localhost/**", (route) => {
  const { pathname } = new URL(route.request().url());
  const exported = pathname.split("/sample/out/")[1];
  return route.fulfill({ path: exported ? join(out, exported) : join(import.meta.dirname, "..", pathname) });
});
await page.addInitScript(() => {
  const { prototype } = globalThis.AudioBufferSourceNode;
  const start = prototype.start;
  prototype.start = function (...values) {
    globalThis.secondsPlayed = this.buffer.duration;
    return start.apply(this, values);
  };
});

await page.goto("http://localhost/sample/index.html");
await page.getByText("Ready").waitFor();
await page.keyboard.down("w");
await page.keyboard.press("t");
await page.getByText("on stairs").waitFor({ timeout: 120_000 });
await page.keyboard.up("w");
await page.screenshot({ path: picture });
assert((await page.evaluate(() => globalThis.secondsPlayed)) > 1, "no line was played");
const [download] = await Promise.all([page.waitForEvent("download"), page.getByText("Save a recording").click()]);
await download.saveAs(join(out, "page.rec"));
assert.deepEqual(faults, []);

await page.route("**/demo.moonrig", (route) => route.fulfill({ status: 404 }));
await page.reload();
await page.getByText("demo.moonrig: the server answered 404").waitFor();
await browser.close();
