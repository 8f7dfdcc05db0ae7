// Only one page of examples is in the document at a time. All text goes in as text nodes.
const PAGE = 25;
const MOST_TAGS = 200;
const CHAIN_COLOURS = 8;
const LONGEST_UNFOLDED = 10;

function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
}

function marked(text, spans) {
  const characters = [...text]; // Offsets count code points.
  const cuts = [...new Set([0, characters.length, ...spans.flat()])].sort((a, b) => a - b);
  return cuts.slice(1).map((end, n) => {
    const piece = characters.slice(cuts[n], end).join("");
    const isInside = spans.some(([from, to]) => from <= cuts[n] && cuts[n] < to);
    return isInside ? element("mark", "", piece) : piece;
  });
}

// Each mention is in brackets, and its chain's name follows, so that colour is not needed.
function chainPiece([role, text, colour]) {
  if (colour === null) return text;
  const className = `chain chain-${colour % CHAIN_COLOURS}`;
  if (role === "open") return element("span", className, "[");
  if (role === "close") return element("span", className, "]", element("sub", "", text));
  return element("span", className, text);
}

// A long part is folded, and is built when it is first opened.
function folded(title, size, build) {
  const details = element("details", "", element("summary", "", title));
  if (size <= LONGEST_UNFOLDED) {
    details.open = true;
    details.append(build());
  } else {
    details.addEventListener("toggle", () => details.append(build()), { once: true });
  }
  return details;
}

function chainTable(passages) {
  const table = element("table", "chains");
  table.createTHead().append(element("tr", "", element("th", "words", "gold"), element("th", "words", "predicted")));
  const body = table.createTBody();
  passages.forEach((passage, n) => {
    if (passage.document !== passages[n - 1]?.document) {
      body.append(element("tr", "", Object.assign(element("td", "words about", passage.document), { colSpan: 2 })));
    }
    const sides = [passage.gold, passage.predicted].map(pieces => element("td", "words", ...pieces.map(chainPiece)));
    body.append(element("tr", passage.differs ? "differs" : "", ...sides));
  });
  return table;
}

for (const browser of document.querySelectorAll(".browser")) {
  const { labelled, inputs, labels, examples, systems, texts } = JSON.parse(browser.querySelector("script").textContent);
  const form = browser.querySelector("form");
  const fields = form.elements;
  const [previous, next] = browser.querySelectorAll("button");
  const listed = numbers => numbers.map(n => texts[n]).join(", ") || "(none)";
  const lower = texts.map(text => text.toLowerCase());
  let found = [];
  let page = 0;

  systems.forEach((system, n) => fields.system.add(new Option(system.name, n)));
  labels.forEach(n => fields.label.add(new Option(texts[n], n)));
  const tags = new Map();
  for (const example of examples) for (const n of example.tags) tags.set(n, (tags.get(n) ?? 0) + 1);
  [...tags.keys()].sort((a, b) => tags.get(b) - tags.get(a)).slice(0, MOST_TAGS)
    .sort((a, b) => texts[a].localeCompare(texts[b]))
    .forEach(n => fields.tag.add(new Option(texts[n], n)));

  function fieldList(example, predicted) {
    const rows = inputs.map((name, n) => {
      const spans = example.mentions.filter(([input]) => input === n).map(([, start, end]) => [start, end]);
      return [name, ...marked(texts[example.inputs[n]], spans)];
    });
    if (labelled) rows.push(["gold", listed(example.gold)]);
    rows.push(["predicted", listed(predicted)]);
    return element("dl", "", ...rows.flatMap(([name, ...value]) => [element("dt", "", name), element("dd", "", ...value)]));
  }

  function card(i) {
    const example = examples[i];
    const [right, predicted, kinds, queries, notes = [], passages = []] = systems[fields.system.value].rows[i];
    let outcome = "unlabelled";
    if (labelled) outcome = right ? "right" : "wrong";
    const about = [outcome, example.id, ...[...kinds, ...example.tags].map(n => texts[n])];
    const item = element("li", outcome, element("div", "about", about.join(" · ")));
    if (passages.length) {
      item.append(folded(`chains in ${passages.length} sentences`, passages.length, () => chainTable(passages)));
    } else {
      item.append(fieldList(example, predicted));
    }
    if (notes.length) {
      const build = () => element("pre", "", notes.map(n => texts[n]).join("\n"));
      item.append(folded(`differences from the gold: ${notes.length}`, notes.length, build));
    }
    if (queries.length) {
      const exchanges = queries.map(([answer, ...prompt]) =>
        element("pre", "", prompt.map(n => texts[n]).join(""), "\n", element("b", "", "→ " + texts[answer])));
      item.append(element("details", "", element("summary", "", "prompts and answers"), ...exchanges));
    }
    return item;
  }

  function turnTo(wanted) {
    page = wanted;
    const shown = found.slice(page * PAGE, (page + 1) * PAGE);
    browser.querySelector("ol").replaceChildren(...shown.map(card));
    browser.querySelector("output").value = found.length
      ? `${page * PAGE + 1} to ${page * PAGE + shown.length} of ${found.length.toLocaleString("en")} examples`
      : "No example matches.";
    previous.disabled = page === 0;
    next.disabled = (page + 1) * PAGE >= found.length;
  }

  function filter() {
    const search = fields.search.value.trim().toLowerCase();
    const rows = systems[fields.system.value].rows;
    const label = fields.label.value;
    const tag = fields.tag.value;
    const fits = {
      "": () => true,
      right: i => rows[i][0],
      wrong: i => !rows[i][0],
      "runs disagree": i => systems.some(system => String(system.rows[i][1]) !== String(rows[i][1])),
    }[fields.outcome.value];
    found = [...examples.keys()].filter(i => fits(i)
      && (!label || examples[i].gold.includes(+label) || rows[i][1].includes(+label))
      && (!tag || examples[i].tags.includes(+tag))
      && (examples[i].id.toLowerCase().includes(search) || examples[i].inputs.some(n => lower[n].includes(search))));
    turnTo(0);
  }

  form.addEventListener("input", filter);
  form.addEventListener("submit", event => event.preventDefault());
  previous.addEventListener("click", () => turnTo(page - 1));
  next.addEventListener("click", () => turnTo(page + 1));
  filter();
}
