// A click on an edge, or on its row of the table, shows that edge's details.
function show(handle) {
  const rows = handle.dataset.rows.split(" ");
  for (const other of document.querySelectorAll("[data-rows]")) {
    const shared = other.dataset.rows.split(" ").some((row) => rows.includes(row));
    other.classList.toggle("chosen", shared);
  }
  for (const detail of document.querySelectorAll(".detail")) {
    detail.hidden = !rows.includes(detail.id.replace("edge-", ""));
  }
  document.getElementById("hint").hidden = true;
  document.querySelector("aside").scrollIntoView({ block: "nearest" });
}

for (const handle of document.querySelectorAll("[data-rows]")) {
  handle.addEventListener("click", () => show(handle));
  handle.addEventListener("keydown", (event) => event.key === "Enter" && show(handle));
}
