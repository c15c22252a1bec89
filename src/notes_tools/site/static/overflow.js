"use strict";

// A formula that nearly fits is set smaller. What is still too wide scrolls by itself, shows that
// it does, and is within a keyboard's reach.
{
  const SMALLEST = 0.78;
  const SCROLLERS = "pre, div.math, span.math.wide, .pst-scrollable-table-container, .result-map";
  const widthOf = (formula) => formula.querySelector("mjx-math")?.offsetWidth ?? 0;

  // All reading comes before all writing, or the page would be laid out again for each part.
  const fitFormulas = (article) => {
    const inline = [...article.querySelectorAll("span.math")].map((formula) => {
      const room = formula.closest("p, li, td, th, summary, figcaption, div").clientWidth;
      return () => formula.classList.toggle("wide", room > 0 && widthOf(formula) > room);
    });
    const displays = [...article.querySelectorAll("div.math")].map((formula) => {
      const full = widthOf(formula) / (formula.style.getPropertyValue("--shrink") || 1);
      const shrink = Math.floor((50 * (formula.clientWidth - 2)) / full) / 50;
      return () => formula.style.setProperty("--shrink", shrink < 1 ? Math.max(shrink, SMALLEST) : 1);
    });
    for (const change of [...inline, ...displays]) change();
  };

  const markSides = (part) => {
    const hidden = part.scrollWidth - part.clientWidth;
    part.classList.toggle("more-left", part.scrollLeft > 1);
    part.classList.toggle("more-right", part.scrollLeft < hidden - 1);
  };

  const markScrollers = (article) => {
    // The mark changes the width that is measured, so measuring with it on could flicker for ever.
    const marked = article.querySelectorAll(".scrolls");
    marked.forEach((part) => part.classList.remove("scrolls"));
    const parts = [...article.querySelectorAll(SCROLLERS)];
    const wide = new Set(parts.filter((part) => part.scrollWidth > part.clientWidth + 1));
    for (const part of marked) {
      if (!wide.has(part)) part.removeAttribute("tabindex");
    }
    for (const part of wide) {
      part.tabIndex = 0;
      part.classList.add("scrolls");
    }
    wide.forEach(markSides);
  };

  const fit = (article) => {
    fitFormulas(article);
    markScrollers(article);
  };

  // Typesetting moves everything down, so the browser's own jump to an address falls short.
  let untouched = performance.getEntriesByType("navigation")[0]?.type === "navigate";
  for (const event of ["wheel", "touchmove", "keydown", "pointerdown"]) {
    window.addEventListener(event, () => (untouched = false), { once: true, passive: true });
  }

  window.addEventListener("load", async () => {
    await window.MathJax?.startup?.promise;
    await document.fonts.ready;
    const article = document.querySelector("article.bd-article");
    fit(article);
    if (untouched) document.querySelector(":target")?.scrollIntoView();
    // The article's size changes with the window, and whenever something folded is opened.
    new ResizeObserver(() => requestAnimationFrame(() => fit(article))).observe(article);
    document.addEventListener("typeset", (event) => fit(event.target));
    document.addEventListener("scroll", ({ target }) => target.matches?.(".scrolls") && markSides(target), true);
  });
}
