const list = document.querySelector("#runs");
const rows = [...list.querySelectorAll("tbody tr")];
const [search, ...selects] = list.querySelectorAll("input, select");
const showAll = list.querySelector("button");
let limit = 20;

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
}

list.addEventListener("input", update);
showAll.addEventListener("click", () => {
  limit = Infinity;
  update();
});
update();
