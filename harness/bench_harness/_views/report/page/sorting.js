// Tables that a column's header sorts: rising, then falling, then as they came.

class SortedTable {
  constructor(table) {
    this.table = table;
    this.name = `sort.${table.dataset.sort}`;
    this.rows = [...table.tBodies[0].rows];
    this.headers = [...table.tHead.rows[0].cells];
    this.order = 0;
    this.headers.forEach((header, n) => header.querySelector("button").addEventListener("click", () => this.turn(n + 1)));
  }

  turn(column) {
    let order = String(column);
    if (this.order === column) order = String(-column);
    if (this.order === -column) order = "";
    goTo(changed(currentView(), { [this.name]: order, at: this.table.closest("[data-part]").dataset.part }));
  }

  show(view) {
    const wanted = parseInt(view.get(this.name));
    const order = Math.abs(wanted) <= this.headers.length ? wanted : 0;
    if (order === this.order) return;
    this.order = order;
    for (const header of this.headers) header.removeAttribute("aria-sort");
    const rows = [...this.rows];
    if (order) {
      const column = Math.abs(order) - 1;
      this.headers[column].setAttribute("aria-sort", order > 0 ? "ascending" : "descending");
      rows.sort((a, b) => compareCells(a.cells[column], b.cells[column], Math.sign(order)));
    }
    this.table.tBodies[0].append(...rows);
  }
}

// A cell without a value comes last in either direction.
function compareCells(a, b, direction) {
  if (!("value" in a.dataset)) return direction * byName(a.textContent, b.textContent);
  if (!a.dataset.value || !b.dataset.value) return !a.dataset.value - !b.dataset.value;
  return direction * (a.dataset.value - b.dataset.value);
}
