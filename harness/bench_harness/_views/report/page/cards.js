// One example: its inputs, its gold, and every run's answer.

const FEW_RUNS = 4;
const LONG_INPUT = 1200;
const PREVIEW = 200;

function inputRows(data, row) {
  const mentions = (data.examples[row].mentions ?? []).map(([own, input, start, end], colour) => (
    { own, input, start, end, colour, name: data.inputs[own] }
  ));
  return data.inputTexts(row).map((text, n) => {
    const name = data.inputs[n];
    const mention = mentions.find(({ own }) => own === n);
    if (mention) return [name, element("mark", chainClass(mention.colour), text)];
    const build = () => withMentions(text, mentions.filter(({ input }) => input === n));
    if (text.length <= LONG_INPUT) return [name, build()];
    const characters = [...text];
    const preview = element("span", "preview", `${characters.slice(0, PREVIEW).join("")}…`);
    return [name, fold(`${row}.input${n}`, `The whole text: ${counted(characters.length, "character")}`, build), preview];
  });
}

function tagLink(tag) {
  const link = element("a", "", tag);
  const { set = "", run = "" } = Object.fromEntries(currentView());
  link.href = `#${changed("", { set, run, tag, at: "examples" })}`;
  return link;
}

function card(filters, row) {
  const { data, systems } = filters;
  const example = data.examples[row];
  const fields = inputRows(data, row);
  if ("choices" in example) {
    fields.push(["choices", spaced(data.pool[example.choices].map(choice => labelNode(choice)))]);
  }
  // Where chains are marked in the text, they show the gold better than its list of offsets does.
  if (data.labelled && !systems.every(system => system.answers[row].passages)) {
    const isOpenAnswer = data.kind === "text" && data.gold(row).length > 1;
    fields.push([isOpenAnswer ? "gold, any of" : "gold", answerNodes(data, `${row}.gold`, data.gold(row))]);
  }
  const blocks = shown => shown.map(system => answerBlock(data, system, row, filters.labels));
  return element(
    "li",
    "card",
    element("p", "about", element("b", "id", example.id), " ", spaced(data.tags(row).map(tagLink))),
    fieldList(fields),
    firstFew(`${row}.runs`, systems, FEW_RUNS, "run", blocks),
  );
}
