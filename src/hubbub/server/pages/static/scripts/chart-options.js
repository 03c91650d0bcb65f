// How each kind of chart looks. Tooltips are built as elements, never as HTML.

import { capital, colour, number, tip } from "./page.js";

const SHORT = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 4 });
const TICKS = { year: "{yyyy}", month: "{MMM}", day: "{d} {MMM}", hour: "{HH}:{mm}", minute: "{HH}:{mm}", second: "{HH}:{mm}:{ss}" };

const label = (more) => ({ color: colour("soft"), fontSize: 11, hideOverlap: true, ...more });

const frame = (formatter, trigger = "axis") => ({
  animation: false,
  useUTC: true,
  textStyle: { fontFamily: getComputedStyle(document.body).fontFamily },
  grid: { left: 36, right: 6, top: 12, bottom: 24 },
  tooltip: {
    trigger,
    formatter,
    confine: true,
    backgroundColor: colour("raised"),
    borderColor: colour("line"),
    padding: [8, 12],
    extraCssText: "border-radius: 8px; box-shadow: var(--float)",
    axisPointer: { lineStyle: { color: colour("soft") } },
  },
});

const valueAxis = (more) => ({
  type: "value",
  splitNumber: 3,
  axisLine: { show: false },
  axisTick: { show: false },
  axisLabel: label({ formatter: SHORT.format }),
  splitLine: { lineStyle: { color: colour("line") } },
  nameTextStyle: label({ align: "left" }),
  ...more,
});

// The tallest bar fills the chart, whatever round number lies above it.
const countAxis = (more) =>
  valueAxis({
    minInterval: 1,
    max: ({ max }) => Math.max(max, 2) * 1.04,
    axisLabel: label({ formatter: SHORT.format, showMaxLabel: false }),
    splitLine: { showMaxLine: false, lineStyle: { color: colour("line") } },
    ...more,
  });

const timeAxis = (more) => ({
  type: "time",
  axisLine: { onZero: false, lineStyle: { color: colour("edge") } },
  axisTick: { show: false },
  axisLabel: label({ formatter: TICKS }),
  ...more,
});

const middles = ({ edges }) => edges.slice(1).map((edge, at) => (edge + edges[at]) / 2);
const wholeSpan = ({ edges }) => ({ min: edges[0], max: edges.at(-1), containShape: false });
const countRows = (data, at) => Object.entries(data.counts).map(([name, values]) => [name, capital(name), number(values[at])]).reverse();

const brush = () => ({
  toolbox: { show: false },
  brush: { xAxisIndex: "all", outOfBrush: { colorAlpha: 1 }, brushStyle: { color: colour("accent-wash"), borderColor: colour("accent") } },
});

function bars(data) {
  const at = middles(data);
  return Object.entries(data.counts).map(([name, values]) => ({
    type: "bar",
    stack: "signals",
    barCategoryGap: "22%",
    barMaxWidth: 56,
    silent: true,
    color: colour(name),
    data: values.map((value, index) => [at[index], value]),
  }));
}

const timeline = (data) => ({
  ...frame(([{ dataIndex }]) => tip(data.labels[dataIndex], countRows(data, dataIndex))),
  ...brush(),
  xAxis: timeAxis(wholeSpan(data)),
  yAxis: countAxis(),
  series: bars(data),
});

function coverage(data) {
  const { prices, events, counts, edges, times, chosen } = data;
  const at = middles(data);
  const bucket = ([first]) => at.indexOf(first.value[0]);
  const describe = (index) =>
    tip(data.labels[index], [
      ...(prices?.[index] != null ? [["series-1", "Price", number(prices[index])]] : []),
      ...countRows(data, index),
      ...(events[index] ?? []).slice(0, 3).map((event) => ["", `◆ ${event.type}: ${event.text}`, ""]),
    ]);
  const volume = (index) => Object.values(counts).reduce((sum, values) => sum + values[index], 0);
  const price = (index) => prices.slice(0, index + 1).findLast(Boolean) ?? prices.find(Boolean);
  const upper = prices ? { xAxisIndex: 1, yAxisIndex: 1 } : {};
  const markers = {
    ...upper,
    type: "scatter",
    symbol: "diamond",
    symbolSize: 13,
    z: 5,
    itemStyle: { color: colour("ink"), borderColor: colour("surface"), borderWidth: 1.5, opacity: 1 },
    data: Object.keys(events).map(Number).map((index) => [at[index], prices ? price(index) : volume(index)]),
  };
  const range = chosen?.map((time) => edges[times.indexOf(time)]);
  const band = range?.every(Boolean) && { silent: true, itemStyle: { color: colour("accent"), opacity: 0.18 }, data: [range.map((xAxis) => ({ xAxis }))] };
  const volumes = bars(data);
  if (band) volumes[0].markArea = band;
  const option = { ...timeline(data), ...frame((points) => describe(bucket(points))), series: [...volumes, markers] };
  if (!prices) return option;
  const line = {
    ...upper,
    type: "line",
    showSymbol: false,
    connectNulls: true,
    color: colour("series-1"),
    lineStyle: { width: 2 },
    areaStyle: { opacity: 0.07, origin: "start" },
    data: prices.map((value, index) => [at[index], value]),
    ...(band && { markArea: band }),
  };
  return {
    ...option,
    axisPointer: { link: [{ xAxisIndex: "all" }] },
    // A grid that shrank to fit its labels would shift the bars away from their prices.
    grid: [{ top: "66%", bottom: 24 }, { top: 12, bottom: "40%" }].map((grid) => ({ ...grid, left: 44, right: 16, outerBoundsMode: "none" })),
    xAxis: [option.xAxis, timeAxis({ ...wholeSpan(data), gridIndex: 1, axisLabel: { show: false } })],
    yAxis: [countAxis({ splitNumber: 2 }), valueAxis({ gridIndex: 1, scale: true })],
    series: [...option.series, line],
  };
}

function lines({ at, labels, lines }) {
  const shade = (index) => `series-${index + 1}`;
  const isAlone = lines.length === 1 && lines[0][0] === "Value";
  const rows = (index) => lines.map(([name, values], line) => [shade(line), name, number(values[index])]);
  return {
    ...frame(([{ dataIndex }]) => tip(labels[dataIndex], rows(dataIndex))),
    grid: { left: 44, right: 10, top: isAlone ? 12 : 36, bottom: 24 },
    legend: { show: !isAlone, type: "scroll", top: 0, left: 0, icon: "roundRect", itemWidth: 10, itemHeight: 10, itemGap: 16, textStyle: label({ fontSize: 12 }) },
    xAxis: timeAxis(),
    yAxis: valueAxis({ scale: true, splitNumber: 4 }),
    series: lines.map(([name, values], index) => ({
      name,
      type: "line",
      z: 10 - index,
      connectNulls: true,
      showSymbol: values.filter((value) => value != null).length < 20,
      color: colour(shade(index)),
      lineStyle: { width: 1.8 },
      areaStyle: isAlone ? { opacity: 0.07 } : undefined,
      data: values.map((value, step) => [at[step], value]),
    })),
  };
}

function lags({ rows }) {
  const describe = (row) =>
    tip(`Lag ${row.lag}`, [
      ["", "Pearson", number(row.pearson)],
      ["", "Spearman", number(row.spearman)],
      ["", "Interval", `${number(row.low)} to ${number(row.high)}`],
      ["", "Points", number(row.n)],
    ]);
  const intervals = rows.flatMap((row, at) => (row.low == null ? [] : [[{ coord: [at, row.low] }, { coord: [at, row.high] }]]));
  return {
    ...frame(([{ dataIndex }]) => describe(rows[dataIndex])),
    xAxis: { ...timeAxis(), type: "category", axisLabel: label(), data: rows.map((row) => row.lag) },
    yAxis: valueAxis({ min: -1, max: 1, splitNumber: 4 }),
    series: {
      type: "bar",
      barMaxWidth: 28,
      data: rows.map((row) => ({ value: row.pearson, itemStyle: { color: colour(row.significant ? "series-1" : "neutral") } })),
      markLine: { silent: true, symbol: "none", lineStyle: { color: colour("ink"), type: "solid" }, data: intervals },
    },
  };
}

const scatter = ({ points }) => ({
  ...frame(({ value: [a, b, name] }) => tip(name, [["", "A", number(a)], ["", "B", number(b)]]), "item"),
  grid: { left: 44, right: 26, top: 28, bottom: 24 },
  xAxis: valueAxis({ name: "A", nameGap: 10, scale: true, splitNumber: 4 }),
  yAxis: valueAxis({ name: "B", nameGap: 10, scale: true, splitNumber: 4 }),
  series: { type: "scatter", symbolSize: 7, color: colour("series-1"), itemStyle: { opacity: 0.6 }, data: points },
});

export const OPTIONS = { timeline, coverage, lines, lags, scatter };
