// Takes steps in the system's Firefox, over WebDriver BiDi, and writes down what it saw.
// Playwright cannot: it needs commands that Firefox ESR lacks.
const fs = require("node:fs");
const puppeteer = require("puppeteer-core");

const [planFile, seenFile] = process.argv.slice(2);
const { program, settings, url, steps } = JSON.parse(fs.readFileSync(planFile, "utf-8"));

function actionsOn(page, seen) {
  return {
    async click(selector) {
      const target = await page.waitForSelector(selector, { visible: true });
      await target.evaluate((it) => it.scrollIntoView({ block: "center", behavior: "instant" }));
      await target.click();
    },
    type: (text) => page.keyboard.type(text),
    async press(chord) {
      const keys = chord.split("+");
      for (const key of keys) await page.keyboard.down(key);
      for (const key of keys.reverse()) await page.keyboard.up(key);
    },
    async read(selector) {
      await page.waitForSelector(selector);
      seen.push(await page.$$eval(selector, (all) => all.map((it) => it.textContent).join("\n")));
    },
    wait: (selector) => page.waitForSelector(selector),
    async reload() {
      await page.reload();
      await page.evaluate(() => MathJax.startup.promise);
    },
    /** A file is there from the start of its download, but empty. */
    async saved(path) {
      const deadline = Date.now() + page.getDefaultTimeout();
      while (!fs.statSync(path, { throwIfNoEntry: false })?.size) {
        if (Date.now() > deadline) throw new Error(`${path} was not downloaded`);
        await new Promise((resolve) => setTimeout(resolve, 100));
      }
    },
  };
}

async function main() {
  const firefox = await puppeteer.launch({
    browser: "firefox",
    executablePath: program,
    extraPrefsFirefox: settings,
    timeout: 120_000,
  });
  try {
    const page = await firefox.newPage();
    const [seen, errors] = [[], []];
    page.setDefaultTimeout(120_000);
    page.on("pageerror", (error) => errors.push(String(error)));
    await page.goto(url);
    await page.evaluate(() => MathJax.startup.promise);
    const actions = actionsOn(page, seen);
    for (const [name, argument] of steps) await actions[name](argument);
    fs.writeFileSync(seenFile, JSON.stringify({ seen, errors }));
  } finally {
    await firefox.close();
  }
}

main();
