// Parse each page's formulas with the site's own MathJax, and write the errors that it gives.
const fs = require("node:fs");

const { MATHJAX, FORMULAS, ERRORS } = process.env;
const { settings, pages } = JSON.parse(fs.readFileSync(FORMULAS, "utf8"));

function formatError(_, error) {
  throw error;
}

async function errorIn(mathjax, tex) {
  try {
    await mathjax.tex2mmlPromise(tex);
    return "";
  } catch (error) {
    return error.message;
  }
}

async function main() {
  const mathjax = await require(`${MATHJAX}/node-main.js`).init({
    loader: { ...settings.loader, load: ["input/tex", ...(settings.loader?.load ?? [])] },
    tex: { ...settings.tex, formatError },
  });
  const errors = [];
  for (const formulas of pages) {
    // A macro or a label that one page defines is unknown on the next.
    mathjax.startup.getComponents();
    mathjax.startup.makeMethods();
    const ofPage = [];
    for (const tex of formulas) ofPage.push(await errorIn(mathjax, tex));
    errors.push(ofPage);
  }
  fs.writeFileSync(ERRORS, JSON.stringify(errors));
}

main();
