// Asks whether the view has news, and redraws it unless that would move what someone is reading.

import { fetchJson, withParameters } from "./page.js";

const PAUSE_MS = 2000;
const isOn = () => localStorage.live !== "off";

function isReading() {
  if (document.querySelector(".panels")) return Boolean(document.querySelector(".panel details[open], .panel :focus-visible"));
  const opened = "dialog[open], .fields[open], .reference[open], .listed, .hit:nth-of-type(21), #results :focus-visible, #results select:focus";
  const facetsCoverPage = matchMedia("(max-width: 940px)").matches && document.querySelector(".facets[open]");
  return scrollY > 300 || Boolean(document.querySelector(opened) || facetsCoverPage) || !getSelection().isCollapsed;
}

function refresh() {
  document.querySelector("#fresh").hidden = true;
  htmx.trigger(document.body, "refresh");
}

async function check() {
  const health = document.querySelector("[data-refreshes]:not(:focus-within, :hover, :has([open]))");
  if (health && !document.hidden && !document.querySelector("dialog[open]")) htmx.trigger(document.body, "refresh");
  const button = document.querySelector("#live");
  if (!button || !isOn() || document.hidden || document.querySelector(".htmx-request, .chart:active, .map:active")) return;
  const { news, mark } = await fetchJson(withParameters(button.dataset.news, { mark: button.dataset.mark }));
  if (!button.isConnected) return;
  button.dataset.mark = mark;
  if (news && isReading()) document.querySelector("#fresh").hidden = false;
  else if (news) refresh();
}

async function poll() {
  await check().catch(() => {}); // a server that is restarting is asked again
  setTimeout(poll, PAUSE_MS);
}

const showState = () => document.querySelector("#live")?.setAttribute("aria-pressed", isOn());

document.addEventListener("click", (event) => {
  if (event.target.closest("#live")) {
    localStorage.live = isOn() ? "off" : "on";
    showState();
  } else if (event.target.closest("#fresh")) {
    scrollTo(0, 0);
    refresh();
  }
});
document.addEventListener("htmx:afterSettle", showState);
showState();
setTimeout(poll, PAUSE_MS);
