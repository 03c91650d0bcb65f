// Draws the data of server/pages/charts.py with ECharts, and turns clicks and drags into links.

import { OPTIONS } from "./chart-options.js";
import { go, library, withParameters } from "./page.js";

const drawn = new Map();

export async function drawChart(box) {
  await library("echarts/echarts.min.js");
  forgetRemoved();
  if (!box.isConnected) return;
  const data = JSON.parse(box.dataset.chart);
  const drawing = box.appendChild(Object.assign(document.createElement("div"), { className: "drawing" }));
  const chart = echarts.init(drawing);
  const sizes = new ResizeObserver(() => {
    if (chart.getWidth() !== box.clientWidth || chart.getHeight() !== box.clientHeight) chart.resize();
  });
  sizes.observe(box);
  drawn.set(box, { chart, data, sizes });
  paint(chart, data);
  if (data.edges) chooseTimes(box, chart, data);
  box.dataset.drawn = "";
}

export function redrawCharts() {
  forgetRemoved();
  for (const { chart, data } of drawn.values()) paint(chart, data);
}

function paint(chart, data) {
  chart.setOption(OPTIONS[data.kind](data), true);
  if (data.edges) chart.dispatchAction({ type: "takeGlobalCursor", key: "brush", brushOption: { brushType: "lineX" } });
}

function forgetRemoved() {
  for (const [box, { chart, sizes }] of drawn) {
    if (box.isConnected) continue;
    sizes.disconnect();
    chart.dispose();
    drawn.delete(box);
  }
}

function chooseTimes(box, chart, { edges, times, link, parameters: [start, end] }) {
  const last = edges.length - 2;
  const bucket = (time) => Math.min(Math.max(edges.findLastIndex((edge) => edge <= time), 0), last);
  const choose = (from, to) => go(withParameters(link, { [start]: times[from], [end]: times[to + 1] }));
  chart.on("brushEnd", ({ areas: [area] }) => area?.coordRange && choose(...area.coordRange.map(bucket)));
  chart.getZr().on("click", ({ offsetX }) => {
    const at = bucket(chart.convertFromPixel({ xAxisIndex: 0 }, offsetX));
    choose(at, at);
  });

  let current = -1;
  box.tabIndex = 0;
  box.setAttribute("aria-description", "Arrow keys move through time, and Enter chooses.");
  box.addEventListener("keydown", (event) => {
    const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (event.key === "Enter" && current >= 0) choose(current, current);
    if (!step) return;
    event.preventDefault();
    current = current < 0 ? (step > 0 ? 0 : last) : Math.min(Math.max(current + step, 0), last);
    chart.dispatchAction({ type: "showTip", seriesIndex: 0, dataIndex: current });
  });
}
