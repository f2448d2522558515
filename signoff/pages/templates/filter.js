const list = document.querySelector("#runs");
const rows = [...list.querySelectorAll("tbody tr")];
const controls = [...list.querySelectorAll("input, select")];
const [search, ...selects] = controls;
const showAll = list.querySelector("button");
// The filter is kept in the history, since a browser refills a form late and tells no script.
let limit = history.state?.limit ?? 20;
history.state?.values.forEach((value, at) => (controls[at].value = value));

function update() {
  const wanted = search.value.trim().toLowerCase();
  let matches = 0;
  for (const row of rows) {
    const fits =
      selects.every((select) => !select.value || row.dataset[select.name] === select.value) &&
      row.textContent.toLowerCase().includes(wanted);
    row.hidden = !fits || ++matches > limit;
  }
  list.querySelector("output").value = `Showing ${Math.min(matches, limit)} of ${matches}.`;
  showAll.hidden = matches <= limit;
  history.replaceState({ limit, values: controls.map((control) => control.value) }, "");
}

list.addEventListener("input", update);
addEventListener("hashchange", update);
showAll.addEventListener("click", () => {
  limit = Infinity;
  update();
});
update();
