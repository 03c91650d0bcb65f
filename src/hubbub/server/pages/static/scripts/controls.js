// Menus, dialogs, keys, copying, dragging and the formula builder.

import { toast } from "./page.js";

function on(type, selector, handle) {
  document.addEventListener(type, (event) => {
    const found = event.target.closest?.(selector);
    if (found) handle(found, event);
  });
}

document.addEventListener("click", (event) => {
  for (const menu of document.querySelectorAll(".menu[open]")) {
    if (!menu.contains(event.target) || event.target.closest("[download], [data-copy]")) menu.open = false;
  }
});

document.addEventListener("keydown", (event) => {
  const menu = document.querySelector(".menu[open]");
  if (event.key === "Escape" && menu) {
    menu.open = false;
    menu.querySelector("summary").focus();
  }
  if (event.key === "/" && !event.target.closest("input, textarea, select")) {
    event.preventDefault();
    document.querySelector("#q")?.select();
  }
});

on("keydown", "[data-columns]", (grid, event) => {
  const columns = Number(grid.dataset.columns);
  const step = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -columns, ArrowDown: columns }[event.key];
  if (!step) return;
  event.preventDefault();
  const cells = [...grid.querySelectorAll("a")];
  cells[cells.indexOf(event.target) + step]?.focus();
});

on("htmx:afterSwap", "#dialog", (dialog) => dialog.open || dialog.showModal());
on("click", "[data-close]", (button) => button.closest("dialog").close());
on("mousedown", "#dialog", (dialog, { clientX, clientY }) => {
  const box = dialog.getBoundingClientRect();
  const isBackdrop = clientX < box.left || clientX > box.right || clientY < box.top || clientY > box.bottom;
  if (isBackdrop && clientX) dialog.close();
});

on("change", "select[name=when]", (select) => {
  for (const part of select.form.querySelectorAll("[data-for]")) part.hidden = !part.dataset.for.split(" ").includes(select.value);
});

on("click", "[data-copy]", async (button) => {
  const text = button.dataset.copy || location.href;
  try {
    await navigator.clipboard.writeText(text);
    toast("Copied.");
  } catch {
    prompt("Copy this:", text); // browsers keep the clipboard from pages that are not on HTTPS or localhost
  }
});

on("input", "[data-builds]", (builder) => {
  const part = (name) => builder.querySelector(`[data-part=${name}]`);
  const aggregate = part("aggregate").value;
  const takesNumber = part("aggregate").selectedOptions[0].parentElement.matches("optgroup");
  part("number").disabled = !takesNumber;
  const search = part("search").value.trim();
  const given = [takesNumber && part("number").value, search && JSON.stringify(search)].filter(Boolean);
  const formula = part("wrap").value.replace(/\bx\b/, () => `${aggregate}(${given.join(", ")})`);
  document.getElementById(builder.dataset.builds).value = formula;
});

let dragged;
on("dragstart", "[data-moves]", (panel) => (dragged = panel));
on("dragend", "[data-moves]", () => (dragged = null));
on("dragleave", "[data-moves], .drop", (place) => place.classList.remove("over"));
on("dragover", "[data-moves], .drop", (place, event) => {
  event.preventDefault();
  place.classList.add("over");
});
on("drop", "[data-moves], .drop", (place, event) => {
  event.preventDefault();
  place.classList.remove("over");
  const input = place.querySelector("input[type=file]");
  if (input) {
    input.files = event.dataTransfer.files;
    input.dispatchEvent(new Event("change", { bubbles: true }));
  } else if (dragged && dragged !== place) {
    htmx.ajax("POST", dragged.dataset.moves, { target: "#toast", values: { to: place.dataset.number } });
  }
});
