// Starts each part of a page as htmx brings it in, and reports loading and failure.

import { drawChart, redrawCharts } from "./charts.js";
import "./controls.js";
import "./live.js";
import { drawMap } from "./map.js";
import { toast } from "./page.js";

const root = document.documentElement;
const TOAST_SECONDS = 6;
let shownPath = location.pathname + new URLSearchParams(location.search).get("name");
let toastTimer;

function start() {
  for (const [selector, draw] of [["[data-chart]", drawChart], ["[data-cells]", drawMap]]) {
    for (const each of document.querySelectorAll(`${selector}:not([data-started])`)) {
      each.dataset.started = "";
      draw(each).catch(() => each.isConnected && toast("Part of the page could not be drawn. Load it again.", "error"));
    }
  }
  if (matchMedia("(max-width: 940px)").matches) {
    for (const each of document.querySelectorAll("[data-shut-on-phone]")) {
      each.open = false;
      delete each.dataset.shutOnPhone;
    }
  }
}

// A filter keeps the reader's place; another page starts at its top.
function arrive() {
  const path = location.pathname + new URLSearchParams(location.search).get("name");
  if (path !== shownPath) {
    scrollTo(0, 0);
    document.querySelector("main")?.focus({ preventScroll: true });
  }
  shownPath = path;
  const bar = document.querySelector(".sidebar");
  const current = bar?.querySelector("[aria-current]");
  if (current) bar.scrollLeft = current.offsetLeft - bar.clientWidth / 2;
}

const isPage = (event) => event.detail.target === document.body;

document.addEventListener("htmx:beforeRequest", (event) => {
  if (!isPage(event)) return;
  root.classList.add("loading");
  event.detail.xhr.addEventListener("loadend", () => root.classList.remove("loading"));
});

document.addEventListener("htmx:afterSettle", (event) => {
  start();
  if (isPage(event)) arrive();
});

document.addEventListener("htmx:sendError", () => toast("hubbub cannot be reached. Check that it is still running.", "error"));

document.addEventListener("htmx:responseError", ({ detail: { xhr } }) =>
  toast(xhr.status === 429 ? "The server is busy. Try again in a moment." : "Something went wrong. The server's log says what.", "error"),
);

new MutationObserver((changes) => {
  const shown = changes.find((change) => change.target.id === "toast" && change.addedNodes.length);
  if (!shown) return;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => shown.target.replaceChildren(), TOAST_SECONDS * 1000);
}).observe(document.body, { childList: true, subtree: true });

const systemIsDark = matchMedia("(prefers-color-scheme: dark)");
systemIsDark.addEventListener("change", redrawCharts);

document.addEventListener("click", (event) => {
  if (!event.target.closest("[data-theme-switch]")) return;
  const isDark = root.dataset.theme ? root.dataset.theme === "dark" : systemIsDark.matches;
  root.dataset.theme = localStorage.theme = isDark ? "light" : "dark";
  redrawCharts();
});

start();
arrive();
