// Only one page of examples is in the document at a time. All text goes in as text nodes.
const PAGE = 25, MOST_TAGS = 200;

function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
}

function marked(text, marks) {
  const characters = [...text]; // Offsets count code points.
  const cuts = [...new Set([0, characters.length, ...marks.flat()])].sort((a, b) => a - b);
  return cuts.slice(1).map((end, n) => {
    const piece = characters.slice(cuts[n], end).join("");
    return marks.some(([from, to]) => from <= cuts[n] && cuts[n] < to) ? element("mark", "", piece) : piece;
  });
}

for (const browser of document.querySelectorAll(".browser")) {
  const { inputs, labels, examples, systems, texts } = JSON.parse(browser.querySelector("script").textContent);
  const form = browser.querySelector("form"), fields = form.elements;
  const [previous, next] = browser.querySelectorAll("button");
  const listed = numbers => numbers.map(n => texts[n]).join(", ") || "(none)";
  const lower = texts.map(text => text.toLowerCase());
  let found = [], page = 0;

  systems.forEach((system, n) => fields.system.add(new Option(system.name, n)));
  labels.forEach(n => fields.label.add(new Option(texts[n], n)));
  const tags = new Map();
  for (const example of examples) for (const n of example.tags) tags.set(n, (tags.get(n) ?? 0) + 1);
  [...tags.keys()].sort((a, b) => tags.get(b) - tags.get(a)).slice(0, MOST_TAGS)
    .sort((a, b) => texts[a].localeCompare(texts[b]))
    .forEach(n => fields.tag.add(new Option(texts[n], n)));

  function card(i) {
    const example = examples[i], [right, predicted, kinds, queries] = systems[fields.system.value].rows[i];
    const rows = inputs.map((name, n) => [name, ...marked(texts[example.inputs[n]], name === "text" ? example.marks : [])]);
    rows.push(["gold", listed(example.gold)], ["predicted", listed(predicted)]);
    const about = [right ? "right" : "wrong", example.id, ...[...kinds, ...example.tags].map(n => texts[n])];
    const exchanges = queries.map(([answer, ...prompt]) =>
      element("pre", "", prompt.map(n => texts[n]).join(""), "\n", element("b", "", "→ " + texts[answer])));
    return element("li", about[0], element("div", "about", about.join(" · ")),
      element("dl", "", ...rows.flatMap(([name, ...value]) => [element("dt", "", name), element("dd", "", ...value)])),
      queries.length ? element("details", "", element("summary", "", "prompts and answers"), ...exchanges) : "");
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
    const search = fields.search.value.trim().toLowerCase(), rows = systems[fields.system.value].rows;
    const outcome = fields.outcome.value, label = fields.label.value, tag = fields.tag.value;
    const fits = {
      "": () => true,
      right: i => rows[i][0],
      wrong: i => !rows[i][0],
      "runs disagree": i => systems.some(system => String(system.rows[i][1]) !== String(rows[i][1])),
    }[outcome];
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
