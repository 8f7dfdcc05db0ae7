// Shows the view that the address holds, at the start and after each change.

const sets = [...document.querySelectorAll(".set")];
const widgets = new Map();

function shownSet() {
  return sets[setNumberOf(currentView()) - 1] ?? sets[0];
}

// A set's data is read when it is first shown.
function widgetsOf(set) {
  if (!widgets.has(set)) {
    const tables = [...set.querySelectorAll("[data-sort]")].map(table => new SortedTable(table));
    const browsers = [...set.querySelectorAll("[data-part=examples]")].map(part => new Browser(part));
    widgets.set(set, [...tables, ...browsers]);
  }
  return widgets.get(set);
}

function showView() {
  const view = currentView();
  const shown = shownSet();
  for (const set of sets) set.hidden = set !== shown;
  document.querySelectorAll(".sets a").forEach((link, n) => link.setAttribute("aria-current", sets[n] === shown));
  for (const widget of widgetsOf(shown)) widget.show(view);
  const open = view.getAll("open");
  for (const details of shown.querySelectorAll("details")) details.open = open.includes(details.dataset.key);
}

function jumpToPart() {
  const part = [...shownSet().querySelectorAll("[data-part]")].find(({ dataset }) => dataset.part === currentView().get("at"));
  if (part) jumpTo(part);
}

// An address that was typed or pasted has no scroll for the browser to restore.
function arrive() {
  showView();
  if (history.state) return;
  history.replaceState("seen", "");
  jumpToPart();
}

document.addEventListener("click", event => {
  const link = event.target.closest("a[href^='#']");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  goTo(viewOfLink(link));
  jumpToPart();
});
document.addEventListener("toggle", event => shownSet().contains(event.target) && rememberFold(event.target), true);
addEventListener("viewchange", showView);
addEventListener("popstate", arrive);
arrive();
