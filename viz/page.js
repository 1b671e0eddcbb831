// Adds sorting, folding and chart switches to a page, which reads well without them.
'use strict';
const root = document.documentElement;
if (root.className === 'auto') {
  const dark = matchMedia('(prefers-color-scheme: dark)');
  dark.onchange = () => root.classList.toggle('dark', dark.matches);
  dark.onchange();
}

function button(label, action) {
  return Object.assign(document.createElement('button'), {textContent: label, onclick: action});
}

function addSwitch(group) {
  const figures = [...group.children];
  const buttons = figures.map((figure, nth) => button(figure.dataset.variant, () => show(nth)));
  function show(chosen) {
    figures.forEach((figure, nth) => figure.hidden = nth !== chosen);
    buttons.forEach((each, nth) => each.setAttribute('aria-pressed', nth === chosen));
  }
  group.prepend(...buttons);
  show(0);
}

function treeOf(body) {
  const path = [{children: []}];
  for (const row of body.rows) {
    const node = {row, children: [], open: true};
    path.length = Math.min(path.length, Number(row.dataset.depth) + 1);
    path.at(-1).children.push(node);
    path.push(node);
  }
  return path[0];
}

// Visits parents before children, and tells each whether all its ancestors are open.
function walk(top, visit) {
  for (const stack = [[top, true]]; stack.length;) {
    const [node, shown] = stack.pop();
    visit(node, shown);
    for (let i = node.children.length; i--;)
      stack.push([node.children[i], shown && node.open !== false]);
  }
}

function compareCells(a, b, sign, numeric) {
  if (!numeric)
    return sign * a.lastChild.textContent.localeCompare(b.lastChild.textContent);
  const [left, right] = [a, b].map(cell => Number(cell.dataset.value));
  return isNaN(left) - isNaN(right) || sign * (left - right) || 0;
}

function enliven(table) {
  const body = table.tBodies[0], top = treeOf(body), headings = [...table.tHead.rows[0].cells];
  const nested = top.children.length < body.rows.length;
  walk(top, node => {
    if (!node.row || !nested)
      return;
    const fold = button(node.children.length ? '▾' : '', () => {
      node.open = !node.open;
      fold.textContent = node.open ? '▾' : '▸';
      walk(top, (each, shown) => each.row && (each.row.hidden = !shown));
    });
    fold.disabled = !node.children.length;
    fold.setAttribute('aria-label', 'Fold or unfold');
    node.row.cells[0].prepend(fold);
  });
  headings.forEach((heading, column) => heading.replaceChildren(button(heading.textContent, () => {
    const numeric = heading.classList.contains('number'), before = heading.getAttribute('aria-sort');
    const descending = before ? before === 'ascending' : numeric;
    headings.forEach(each => each.removeAttribute('aria-sort'));
    heading.setAttribute('aria-sort', descending ? 'descending' : 'ascending');
    body.replaceChildren();
    walk(top, node => {
      node.children.sort((a, b) =>
        compareCells(a.row.cells[column], b.row.cells[column], descending ? -1 : 1, numeric));
      if (node.row)
        body.append(node.row);
    });
  })));
}

function revealTarget() {
  const line = document.getElementById(location.hash.slice(1)), file = line?.closest('details');
  if (file) {
    file.open = true;
    line.scrollIntoView();
  }
}

addEventListener('hashchange', revealTarget);
addEventListener('DOMContentLoaded', () => {
  document.querySelectorAll('.variants').forEach(addSwitch);
  document.querySelectorAll('table').forEach(enliven);
  revealTarget();
});
