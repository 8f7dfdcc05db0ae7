// The examples and answers of one set of runs, as examples.py writes them. What recurs is a number in `pool`.

class Data {
  constructor(json) {
    Object.assign(this, JSON.parse(json));
    this.rows = [...this.examples.keys()];
  }

  gold(row) {
    return this.pool[this.examples[row].gold];
  }

  tags(row) {
    return this.pool[this.examples[row].tags];
  }

  inputTexts(row) {
    return this.examples[row].inputs.map(number => this.pool[number]);
  }

  said(system, row) {
    return this.pool[system.answers[row].said];
  }

  // The kinds of mistake. Every wrong answer has one, and a right one has none.
  kinds(system, row) {
    return this.pool[system.answers[row].kinds] ?? [];
  }

  allKinds(system) {
    const numbers = new Set(system.answers.map(answer => answer.kinds));
    return [...new Set([...numbers].flatMap(number => this.pool[number] ?? []))].sort();
  }

  // Pairs of a name and its score as text, the highest first.
  scores([names, values]) {
    const scores = this.pool[values].split(" ");
    return this.pool[names].map((name, n) => [name, scores[n]]).sort((a, b) => b[1] - a[1]);
  }

  queries(system, row) {
    return (system.answers[row].queries ?? []).map(numbers => {
      const [about, shots, reply, ...prompt] = numbers.map(number => this.pool[number]);
      return { about, shots, reply, prompt: prompt.join("") };
    });
  }

  // The labels that are in the gold or in the answer, but not in both.
  wrongLabels(system, row) {
    const gold = this.gold(row);
    const said = this.said(system, row);
    return [...gold.filter(label => !said.includes(label)), ...said.filter(label => !gold.includes(label))];
  }

  // A test of whether an example's id, inputs, tags, gold or answers hold some text, in any letter case.
  searcher(text) {
    const folded = value => String(value).normalize("NFC").toLowerCase();
    const wanted = folded(text);
    const known = new Map();
    const holds = number => {
      if (!known.has(number)) known.set(number, folded(this.pool[number]).includes(wanted));
      return known.get(number);
    };
    return row => {
      const { id, inputs, tags, gold } = this.examples[row];
      const answers = this.systems.map(system => system.answers[row].said);
      return folded(id).includes(wanted) || [...inputs, tags, gold, ...answers].some(holds);
    };
  }
}
