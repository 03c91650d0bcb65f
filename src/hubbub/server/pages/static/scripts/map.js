// Cells on bundled outlines, asked for again at each pan and zoom.

import { capital, element, fetchJson, go, library, number, tip, toast, withParameters } from "./page.js";

const SENTIMENTS = ["positive", "neutral", "negative"];
const FIRST_ZOOM = 4;
// Where each map was left, by its search, so that choosing a cell or a live update does not move it.
const positions = new Map();
const drawn = new Map();
let outlines;

export async function drawMap(box) {
  const { cells: source, tiles, credit } = box.dataset;
  const search = withoutCells(source);
  const [first] = await Promise.all([
    positions.has(search) ? null : fetchJson(withParameters(source, { zoom: FIRST_ZOOM })),
    library("leaflet/leaflet.js"),
  ]);
  forgetRemoved();
  if (!box.isConnected) return;
  const map = L.map(box, { minZoom: 1, maxZoom: tiles ? 18 : 12, zoomSnap: 0.25, scrollWheelZoom: box.matches(".tall"), zoomAnimation: false });
  drawn.set(box, map);
  map.attributionControl.setPrefix(false);
  if (first?.cells.length) map.fitBounds(first.cells.map((cell) => [cell.lat, cell.lon]), { padding: [40, 40], maxZoom: 8 });
  else map.setView(...(positions.get(search) ?? [[25, 0], 1.5]));
  map.createPane("outlines").style.zIndex = 250;
  const [circles, names] = [L.layerGroup().addTo(map), L.layerGroup().addTo(map)];
  let latest = 0;

  async function update() {
    const turn = ++latest;
    const bounds = map.getBounds();
    const [west, east] = [Math.max(bounds.getWest(), -180), Math.min(bounds.getEast(), 180)];
    const [south, north] = [Math.max(bounds.getSouth(), -90), Math.min(bounds.getNorth(), 90)];
    if (west >= east || south >= north) return;
    const [{ cells, truncated }, towns] = await Promise.all([
      fetchJson(withParameters(source, { zoom: Math.round(map.getZoom()), box: [south, west, north, east] })),
      tiles || map.getZoom() < 3 ? [] : fetchJson(withParameters("/map/towns", { south, west, north, east })),
    ]);
    if (turn !== latest || !box.isConnected) return;
    if (cells.length) positions.set(search, [map.getCenter(), map.getZoom()]);
    if (truncated) toast("Only the busiest cells are drawn. Zoom in for the rest.");
    nameTowns(map, names, towns, drawCells(map, circles, cells, box.dataset.page));
    box.dataset.drawn = "";
  }

  map.on("moveend", () => update().catch(() => toast("The map could not be updated.", "error")));
  if (tiles) L.tileLayer(tiles, { attribution: element("span", "", credit).outerHTML, referrerPolicy: "origin" }).addTo(map);
  else await drawOutlines(box, map);
  if (box.isConnected) await update();
}

function withoutCells(source) {
  const { searchParams } = new URL(source, location);
  return location.pathname + [...searchParams].filter(([, value]) => !value.startsWith("box:"));
}

function forgetRemoved() {
  for (const [box, map] of drawn) {
    if (box.isConnected) continue;
    map.remove();
    drawn.delete(box);
  }
}

async function drawOutlines(box, map) {
  outlines ??= Promise.all([fetchJson("/static/vendor/world-atlas/countries-50m.json"), library("topojson-client/topojson-client.min.js")])
    .then(([world]) => topojson.feature(world, world.objects.countries).features)
    .then((countries) => countries.filter((country) => country.properties.name !== "Antarctica").map(rings));
  const countries = await outlines;
  if (!box.isConnected) return;
  for (const country of countries) L.polygon(country, { pane: "outlines", className: "outline", interactive: false }).addTo(map);
  map.attributionControl.addAttribution("Natural Earth, GeoNames");
}

// A ring that crosses the date line is kept on one side of it, or it would be drawn across the world.
function rings({ geometry: { type, coordinates } }) {
  return (type === "Polygon" ? coordinates : coordinates.flat()).map((ring) => {
    const crosses = ring.some(([lon], at) => at && Math.abs(lon - ring[at - 1][0]) > 180);
    return ring.map(([lon, lat]) => [lat, crosses && lon < 0 ? lon + 360 : lon]);
  });
}

function drawCells(map, layer, cells, page) {
  layer.clearLayers();
  const most = Math.max(...cells.map((cell) => cell.count));
  const largest = Math.min(22, map.getSize().x / 24);
  return cells.toSorted((a, b) => b.count - a.count).map((cell) => {
    const title = `${number(cell.count)} ${cell.count === 1 ? "signal" : "signals"}`;
    const choose = () => go(toggled(page, cell.clause));
    const circle = L.circleMarker(cell, {
      radius: 3.5 + (largest - 3.5) * Math.sqrt(cell.count / Math.max(most, 20)),
      className: `cell ${cell.tone} ${cell.chosen ? "chosen" : ""}`,
    });
    circle.bindTooltip(() => tip(title, SENTIMENTS.map((name) => [name, capital(name), number(cell[name])])), { opacity: 1 });
    circle.on("click", choose).addTo(layer);
    const shape = circle.getElement();
    shape.setAttribute("tabindex", cells.length <= 60 ? 0 : -1);
    shape.setAttribute("role", "link");
    shape.setAttribute("aria-label", `${title}, ${cell.tone.replace("-", " ")}`);
    shape.addEventListener("keydown", (event) => event.key === "Enter" && choose());
    return circle;
  });
}

function toggled(page, clause) {
  const url = new URL(page, location);
  if (url.searchParams.has("f", clause)) url.searchParams.delete("f", clause);
  else url.searchParams.append("f", clause);
  return url.pathname + url.search;
}

// Towns under a circle are named first, just below it; then the largest of the rest, where there is room.
function nameTowns(map, layer, towns, circles) {
  layer.clearLayers();
  const discs = circles.map((circle) => [map.latLngToContainerPoint(circle.getLatLng()), circle.getRadius()]);
  const spots = towns.map(([name, lat, lon]) => {
    const point = map.latLngToContainerPoint([lat, lon]);
    const disc = discs.find(([centre, radius]) => centre.distanceTo(point) < radius);
    return { name, isBusy: Boolean(disc), point: disc ? disc[0].add([0, disc[1]]) : point.subtract([0, 8]) };
  });
  const taken = [];
  for (const { name, point } of spots.sort((a, b) => b.isBusy - a.isBusy)) {
    if (taken.some((other) => Math.abs(other.x - point.x) < 70 && Math.abs(other.y - point.y) < 28)) continue;
    taken.push(point);
    const icon = L.divIcon({ className: "town", html: element("span", "", name), iconSize: [0, 0] });
    L.marker(map.containerPointToLatLng(point), { icon, interactive: false, keyboard: false }).addTo(layer);
  }
}
