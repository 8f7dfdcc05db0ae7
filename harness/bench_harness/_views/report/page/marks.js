// Mentions and chains in a text. Each stands in brackets with its name, so that colour is not needed to tell it.

const CHAIN_COLOURS = 8;

function chainClass(colour) {
  return `chain-${colour % CHAIN_COLOURS}`;
}

function opening(colour) {
  return element("span", `bracket ${chainClass(colour)}`, "[");
}

function closing(colour, name, isMisplaced = false) {
  return element("span", `bracket ${chainClass(colour)}`, "]", element("sub", isMisplaced ? "misplaced" : "", name));
}

// `mentions` have a name, a colour, a start and an end. They may nest, cross or be the same span.
function withMentions(text, mentions) {
  if (!mentions.length) return [text];
  const characters = [...text]; // Offsets count code points.
  const outerFirst = [...mentions].sort((a, b) => a.start - b.start || b.end - a.end);
  const innerFirst = [...outerFirst].reverse();
  const ends = mentions.flatMap(({ start, end }) => [start, end]);
  const cuts = [...new Set([0, characters.length, ...ends])].sort((a, b) => a - b);
  const nodes = [];
  cuts.forEach((cut, n) => {
    for (const { name, colour, start, end } of innerFirst) {
      if (end === cut && start < end) nodes.push(closing(colour, name));
    }
    for (const { name, colour, start, end } of outerFirst) {
      if (start === cut) nodes.push(opening(colour));
      if (start === cut && end === cut) nodes.push(closing(colour, name));
    }
    const piece = characters.slice(cut, cuts[n + 1]).join("");
    const innermost = innerFirst.find(({ start, end }) => start <= cut && cut < end);
    nodes.push(innermost ? element("mark", chainClass(innermost.colour), piece) : piece);
  });
  return nodes;
}

function chainPiece([role, text, colour, isMisplaced]) {
  if (colour === null) return text;
  if (role === "open") return opening(colour);
  if (role === "close") return closing(colour, text, isMisplaced);
  return element("mark", chainClass(colour), text);
}

// Each passage as the gold marks it, beside the same as predicted.
function chainRows(data, passages) {
  return passages.flatMap((passage, n) => {
    const sides = ["gold", "predicted"].map(side =>
      element("div", side, element("small", "", side), element("p", "", data.pool[passage[side]].map(chainPiece))));
    const row = element("div", passage.differs ? "passage differs" : "passage", sides);
    if (passage.document === passages[n - 1]?.document) return [row];
    return [element("p", "document", passage.document), row];
  });
}
