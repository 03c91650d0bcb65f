// What the other scripts need from the page. Users' text only ever enters it as text nodes.

export function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

export const number = (value) =>
  value == null ? "–" : value.toLocaleString("en", Math.abs(value) < 1 ? { maximumSignificantDigits: 3 } : { maximumFractionDigits: 2 });

export const capital = (text) => text[0].toUpperCase() + text.slice(1);

// Each row is [colour variable, name, value].
export function tip(title, rows) {
  const lines = rows.map(([shade, name, value]) => {
    const swatch = element("i");
    swatch.style.background = `var(--${shade})`;
    return element("p", "", shade ? swatch : "", element("span", "", name), element("b", "", value));
  });
  return element("div", "tip", element("strong", "", title), ...lines);
}

// A canvas cannot read CSS variables.
export function colour(name) {
  const probe = document.body.appendChild(element("i"));
  probe.style.color = `var(--${name})`;
  const { color } = getComputedStyle(probe);
  probe.remove();
  return color;
}

const libraries = new Map();

export function library(path) {
  if (!libraries.has(path)) {
    const script = Object.assign(element("script"), { src: `/static/vendor/${path}` });
    libraries.set(path, new Promise((resolve, reject) => Object.assign(script, { onload: resolve, onerror: reject })));
    document.head.append(script);
  }
  return libraries.get(path);
}

export function go(url) {
  const link = document.body.appendChild(Object.assign(element("a"), { href: url, hidden: true }));
  htmx.process(link);
  link.click();
}

export function withParameters(url, values) {
  const changed = new URL(url, location);
  for (const [name, value] of Object.entries(values)) changed.searchParams.set(name, value);
  return changed.pathname + changed.search;
}

export function toast(message, style = "") {
  document.querySelector("#toast")?.replaceChildren(element("p", `callout ${style}`, message));
}

export async function fetchJson(url, options) {
  const reply = await fetch(url, options);
  if (!reply.ok) throw new Error(`The server answered ${reply.status}.`);
  return reply.json();
}
