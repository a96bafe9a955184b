// `npm run bench:console`: the weight of the first load, and scrolling through a long contract in the evidence view.
import { gzipSync } from "node:zlib";
import { actions } from "../../console/actions.ts";
import { launch } from "../../console/chromium.ts";
import { longContract, storeExample } from "../../console/fixtures.ts";
import { ADMIN_KEY } from "../../support/api.ts";
import { startServer } from "../../support/server.ts";

const FRAMES = 300;
const PIXELS_A_FRAME = 120;

const [server, browser] = await Promise.all([startServer(), launch()]);
const { id } = await storeExample(server.client);

async function newPage() {
  const page = await browser.newPage({ viewport: { width: 1360, height: 850 } });
  return { page, ...actions(page, server.url, ADMIN_KEY) };
}

async function firstLoad(path) {
  const { page, open, settled } = await newPage();
  const urls = new Set();
  page.on("request", (request) => request.url().includes("/v1/") || urls.add(request.url()));
  await open(path);
  await settled();
  // Fonts are asked for only once text is drawn in them.
  await page.waitForTimeout(1500);
  const bodies = [...urls].map(async (url) => (await fetch(url)).arrayBuffer());
  const bytes = (await Promise.all(bodies)).reduce((sum, body) => sum + gzipSync(body).length, 0);
  await page.close();
  return { view: path.replace(id, "ID"), "KB gzipped": Math.round(bytes / 1000) };
}

/** Runs in the page. It turns round at either end, so that a short document scrolls for as long. */
async function frameTimes(box, [frames, pixels]) {
  const nextFrame = () => new Promise(requestAnimationFrame);
  const times = [];
  let step = pixels;
  for (let last = await nextFrame(); times.length < frames; ) {
    const before = box.scrollTop;
    box.scrollTop += step;
    if (box.scrollTop === before) step = -step;
    const now = await nextFrame();
    times.push(now - last);
    last = now;
  }
  return times.sort((a, b) => a - b);
}

async function scrolling(characters) {
  const { page, open, drop, see, button, link, card } = await newPage();
  await open(`/playground?prompt=${id}`);
  await drop("contract.txt", longContract(characters));
  await see("contract.txt");
  await button("Run").click();
  await link("Evidence", card("Answer of v2")).click();
  const times = await card("Document text").evaluate(frameTimes, [FRAMES, PIXELS_A_FRAME]);
  await page.close();
  const at = (share) => Number(times[Math.floor(share * (FRAMES - 1))].toFixed(1));
  return { characters, "median frame, ms": at(0.5), "95th percentile": at(0.95), slowest: at(1) };
}

const loads = [];
for (const path of ["/", `/prompts/${id}`, "/playground", "/usage"]) loads.push(await firstLoad(path));
console.table(loads);
const scrolls = [];
for (const characters of [10_000, 340_000, 2_000_000]) scrolls.push(await scrolling(characters));
console.table(scrolls);
await Promise.all([browser.close(), server.close()]);
