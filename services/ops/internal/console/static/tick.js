// A box in a table's heading ticks every box below it.
document.addEventListener("change", ({target}) => {
  if (!target.matches(".tick-all")) return;
  for (const box of target.closest("table").querySelectorAll("input[name=id]")) box.checked = target.checked;
});
