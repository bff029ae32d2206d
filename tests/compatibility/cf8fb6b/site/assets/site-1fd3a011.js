// Search, the release filter and copying. Every page reads without this file.
"use strict";

const one = (selector) => document.querySelector(selector);
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const state = new URLSearchParams(location.search);
const FAILING = ["crash", "hang", "silent", "clear-error"];

// `2.15` means its last patch, as it does for --tf. The options run from newest to oldest.
function chosenRelease() {
  const asked = (state.get("tf") || "").trim();
  const known = all("#release option").map((option) => option.value);
  return known.find((v) => v === asked) ?? known.find((v) => v.startsWith(asked + ".")) ?? asked;
}

function keepReleaseInLinks(release) {
  for (const link of all("a[data-keeps-release]")) {
    const path = link.getAttribute("href").split("?")[0];
    link.setAttribute("href", release ? `${path}?tf=${encodeURIComponent(release)}` : path);
  }
}

function bindFilters(render) {
  const form = one("#filters");
  form.hidden = false;
  form.addEventListener("submit", (event) => event.preventDefault());
  form.addEventListener("input", ({ target }) => {
    if (target.value) state.set(target.name, target.value);
    else state.delete(target.name);
    const query = state.toString();
    history.replaceState(null, "", location.pathname + (query && `?${query}`) + location.hash);
    render();
  });
  render();
}

function matches(row, query) {
  const words = query.toLowerCase().replace(/\d+/g, "0").match(/[\p{L}\d_]+/gu) || [];
  if (words.every((word) => row.dataset.words.includes(word))) return true;
  return JSON.parse(row.dataset.patterns).some((pattern) => {
    try {
      return new RegExp(pattern).test(query.replace(/\s+/g, " "));
    } catch {
      return false; // Python's regexes have a few forms that JavaScript's lack.
    }
  });
}

function frontPage() {
  const open = new Set();
  const grids = all(".grid").map((table) => ({ table, rows: all("tbody tr", table) }));

  function renderGrid({ table, rows }, release, query) {
    const heads = [...table.tHead.rows[0].cells];
    const column = heads.findIndex((head) => release && head.dataset.version === release);
    const shown = heads.map(({ dataset }, index) => {
      if (index === 0) return true;
      return column > 0 ? index === column : !dataset.version || open.has(dataset.minor);
    });
    table.classList.add("live");
    table.classList.toggle("single", column > 0);
    for (const row of table.rows) [...row.cells].forEach((cell, i) => (cell.hidden = !shown[i]));
    for (const button of all("thead button", table)) {
      button.setAttribute("aria-expanded", open.has(button.parentElement.dataset.minor));
    }
    for (const row of rows) row.hidden = !matches(row, query);
    const status = (row) => row.cells[column]?.dataset.status;
    const fails = (row) => FAILING.includes(status(row));
    table.tBodies[0].append(...rows.filter(fails), ...rows.filter((row) => !fails(row)));
    const found = rows.filter((row) => !row.hidden);
    const unknown = found.filter((r) => !fails(r) && !["ok", "not-applicable"].includes(status(r)));
    if (!found.length) return "No failure matches that text.";
    const count = query ? `${found.length} of ${rows.length} failures match. ` : "";
    if (column < 0) return count + (release ? `Release ${release} was not run.` : "");
    const gaps = unknown.length ? `, and ${unknown.length} with no settled result` : "";
    return `${count}On ${release} (CPU): ${found.filter(fails).length} of ${found.length} present${gaps}.`;
  }

  function render() {
    const release = chosenRelease();
    one("#release").value = release;
    one("#summary").textContent = grids.map((g) => renderGrid(g, release, state.get("q") || ""))[0];
    keepReleaseInLinks(release);
  }

  for (const button of all(".grid thead button")) {
    button.addEventListener("click", () => {
      const minor = button.parentElement.dataset.minor;
      if (!open.delete(minor)) open.add(minor);
      render();
    });
  }
  one("#search").value = state.get("q") || "";
  bindFilters(render);
}

function reproPage() {
  bindFilters(() => {
    const release = chosenRelease() || one("#answer").dataset.default;
    const device = state.get("device") === "gpu" ? "gpu" : "cpu";
    const covers = ({ dataset }) =>
      dataset.device === device && dataset.versions.split(" ").includes(release);
    const answer = all(".answer[data-versions]").find(covers) ?? one("#unknown");
    for (const other of all(".answer")) other.hidden = other !== answer;
    for (const row of all("tr[data-versions]")) row.classList.toggle("current", covers(row));
    const onGpu = answer.id === "unknown" && device === "gpu" ? " on the GPU" : "";
    answer.querySelector(".chosen").textContent = release + onGpu;
    one("#release").value = release;
    if (one("#device")) one("#device").value = device;
    const page = all("[data-evidence]").find((a) => a.dataset.evidence === `${release} ${device}`);
    one("#evidence").hidden = !page;
    if (page) one("#evidence").href = page.href;
    keepReleaseInLinks(chosenRelease());
  });
}

async function copy(button) {
  const code = button.parentElement.querySelector("code");
  let copied = true;
  try {
    await navigator.clipboard.writeText(code.textContent);
  } catch {
    getSelection().selectAllChildren(code); // The clipboard API needs a secure context.
    copied = document.execCommand("copy");
  }
  button.textContent = one("#announce").textContent = copied ? "Copied" : "Press Ctrl-C";
  setTimeout(() => {
    button.textContent = "Copy";
    one("#announce").textContent = "";
  }, 2000);
}

function openTarget() {
  const target = document.getElementById(location.hash.slice(1));
  if (target instanceof HTMLDetailsElement) target.open = true;
}

for (const button of all(".copy")) {
  button.hidden = false;
  button.addEventListener("click", () => copy(button));
}
if (one(".grid")) frontPage();
if (one("#answer")) reproPage();
addEventListener("hashchange", openTarget);
openTarget();
