// One run's answer to one example: what it said, how that differs from the gold, its scores and its prompts.

const FEW_SCORES = 5;
const SHORT_STRUCTURE = 200;
const FEW_NOTES = 4;
const FEW_PASSAGES = 3;

// Labels, or the lines of a structure. `mark` gives a word for one that is amiss.
function answerNodes(data, key, said, mark = () => "") {
  if (data.kind === "binary" && !said.length) return [element("span", "label", `not ${data.labels[0]}`)];
  if (!said.length) return [element("span", "nothing", data.kind === "many-of" ? "no label" : "no answer")];
  if (data.kind === "structured") return [structureNode(key, said)];
  return spaced(said.map(label => labelNode(label, mark(label))));
}

// A long structure is folded, since the list of its differences from the gold says more.
function structureNode(key, lines) {
  const text = lines.join("\n");
  const build = () => element("pre", "", text);
  return text.length <= SHORT_STRUCTURE ? build() : fold(key, `The whole answer: ${counted(lines.length, "line")}`, build);
}

function labelNode(label, fault) {
  if (!fault) return element("span", "label", label);
  return element("span", `label ${fault}`, element("small", "", fault), " ", label);
}

function saidNodes(data, key, system, row) {
  const said = data.said(system, row);
  if (system.answers[row].invalid && !said.length) return [element("span", "nothing", "no valid answer")];
  if (data.kind !== "many-of" || !data.labelled) return answerNodes(data, key, said);
  const gold = data.gold(row);
  const missed = gold.filter(label => !said.includes(label)).map(label => labelNode(label, "missed"));
  return [...answerNodes(data, key, said, label => (gold.includes(label) ? "" : "extra")), " ", ...spaced(missed)];
}

function scoreLine(scores, title = "") {
  const nodes = scores.map(([name, score]) => element("span", "score", `${name} `, element("b", "", score)));
  return element("p", "score-line", title, spaced(nodes));
}

// The scores of the labels that the view is about come first, and then the highest.
function scoreNodes(data, key, answer, labels) {
  if (!answer.scores) return [];
  const scores = data.scores(answer.scores).sort(([a], [b]) => labels.includes(b) - labels.includes(a));
  const title = scores.length === 1 ? "score for " : "scores: ";
  const nodes = firstFew(`${key}.scores`, scores, FEW_SCORES, "score", shown => scoreLine(shown, title));
  if (answer.parts) {
    const rows = () => answer.parts.map(([name, ...part]) => [data.pool[name], scoreLine(data.scores(part))]);
    nodes.push(fold(`${key}.parts`, `Scores of ${counted(answer.parts.length, "template")}`, () => fieldList(rows())));
  }
  return nodes;
}

function fieldList(rows) {
  return element("dl", "", rows.flatMap(([name, ...value]) => [element("dt", "", name), element("dd", "", ...value)]));
}

// The sentences in which the chains differ from the gold, and then all of them in reading order.
function chainNodes(data, key, passages) {
  const differing = passages.filter(passage => passage.differs);
  const rows = shown => chainRows(data, shown);
  if (passages.length <= FEW_PASSAGES + 1) return rows(passages);
  return [
    ...firstFew(`${key}.differing`, differing, FEW_PASSAGES, "differing sentence", rows),
    fold(`${key}.chains`, `All ${counted(passages.length, "sentence")} with mentions`, () => rows(passages)),
  ];
}

function noteNodes(data, key, answer) {
  const list = notes => element("ul", "differences", notes.map(note => element("li", "", note)));
  const notes = data.pool[answer.notes];
  return notes ? firstFew(`${key}.notes`, notes, FEW_NOTES, "difference", list) : [];
}

// Those about a label that the view is about, or that is wrong, come first.
function queryNodes(data, key, system, row, labels) {
  const count = system.answers[row].queries?.length;
  if (!count) return [];
  const build = () => {
    const wrong = data.wrongLabels(system, row);
    const isAbout = (query, wanted) => query.about.some(label => wanted.includes(label));
    const queries = data.queries(system, row).map((query, n) => ({ ...query, key: `${key}.shots${n}` }));
    queries.sort((a, b) => isAbout(b, labels) - isAbout(a, labels) || isAbout(b, wrong) - isAbout(a, wrong));
    return queries.map(queryNode);
  };
  return [fold(`${key}.prompts`, count === 1 ? "The prompt and its reply" : `${count} prompts and replies`, build)];
}

function queryNode({ key, shots, prompt, reply }) {
  const node = element("div", "query", element("pre", "prompt", prompt), element("pre", "reply", reply));
  if (shots) node.prepend(fold(key, "The shots before it", () => element("pre", "shots", shots)));
  return node;
}

function answerBlock(data, system, row, labels) {
  const key = `${row}.${data.systems.indexOf(system)}`;
  const answer = system.answers[row];
  const kinds = data.kinds(system, row);
  const heading = element("div", "who", element("span", "system", system.name));
  if (data.labelled) {
    const outcome = kinds.length ? "wrong" : "right";
    const named = kinds.filter(kind => kind !== "other").join(", ");
    heading.append(" ", element("span", `outcome ${outcome}`, outcome), " ", element("small", "kinds", named));
  }
  const said = answer.passages ? chainNodes(data, key, answer.passages) : saidNodes(data, `${key}.said`, system, row);
  const body = element(
    "div",
    "what",
    element("div", data.kind === "structured" ? "said structure" : "said", said),
    (data.pool[answer.remarks] ?? []).map(remark => element("p", "note", remark)),
    noteNodes(data, key, answer),
    scoreNodes(data, key, answer, labels),
    queryNodes(data, key, system, row, labels),
  );
  const block = element("div", "answer", heading, body);
  block.style.setProperty("--colour", system.colour);
  return block;
}
