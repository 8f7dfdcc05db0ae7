// Making elements. All text goes in as text nodes, so nothing that a user wrote is read as markup.

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  for (const child of children.flat()) made.append(child);
  return made;
}

function counted(number, noun) {
  return `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
}

function spaced(nodes) {
  return nodes.flatMap(node => [node, " "]);
}

// A part that is built when it is first opened. The address remembers it by its key.
function fold(key, title, build) {
  const details = element("details", "", element("summary", "", title));
  details.dataset.key = key;
  const fill = () => details.append(element("div", "", build()));
  if (currentView().getAll("open").includes(key)) {
    details.open = true;
    fill();
  } else {
    details.addEventListener("toggle", fill, { once: true });
  }
  return details;
}

// The first few items, and a fold that says how many more there are and holds them.
function firstFew(key, items, few, noun, build) {
  if (items.length <= few + 1) return [build(items)].flat();
  const rest = items.slice(few);
  const title = `${counted(rest.length, `more ${noun}`)}, of ${items.length.toLocaleString("en")}`;
  return [build(items.slice(0, few)), fold(key, title, () => build(rest))].flat();
}

// Orders names as people do, with 9 before 10.
const byName = new Intl.Collator("en", { numeric: true }).compare;

// Scroll to a part of the page, and let the keyboard go on from there.
function jumpTo(part) {
  part.tabIndex = -1;
  part.focus({ preventScroll: true });
  part.scrollIntoView();
}
