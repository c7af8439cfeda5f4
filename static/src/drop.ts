// Lets files be dropped on a file field's whole box.
import { delegate, fill } from "./dom";

export function acceptDrops(): void {
  // A file that misses the box must not replace the page and what was typed in it.
  for (const type of ["dragover", "drop"] as const) {
    document.addEventListener(type, (event) => {
      if (event.dataTransfer?.types.includes("Files")) event.preventDefault();
    });
  }
  delegate("dragover", ".drop", (_, box) => box.classList.add("over"));
  delegate("dragleave", ".drop", (_, box) => box.classList.remove("over"));
  delegate("drop", ".drop", (event, box) => {
    box.classList.remove("over");
    const input = box.querySelector("input");
    if (!input || !event.dataTransfer?.files.length) return;
    input.files = event.dataTransfer.files;
    input.dispatchEvent(new Event("change", { bubbles: true }));
  });
  // A file field marked data-into is not sent: it fills the text field of that id,
  // and gives its name to the field that has -name after that id.
  delegate("change", "input[data-into]", async (_, input) => {
    const file = (input as HTMLInputElement).files?.[0];
    const field = document.getElementById(input.dataset.into ?? "");
    if (!file || !(field instanceof HTMLTextAreaElement)) return;
    const name = document.getElementById(`${field.id}-name`);
    if (name instanceof HTMLInputElement) name.value = file.name;
    fill(field, await file.text());
  });
}
