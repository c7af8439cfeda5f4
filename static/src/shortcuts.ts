// A key presses the link or button whose aria-keyshortcuts names it, or focuses the field.
import { delegate, element } from "./dom";

const owners = (): HTMLElement[] => [...document.querySelectorAll<HTMLElement>("[aria-keyshortcuts]")];

function showHelp(): void {
  const dialog = document.querySelector<HTMLDialogElement>("#shortcuts");
  dialog?.querySelector("dl")?.replaceChildren(
    ...owners().flatMap((owner) => {
      const key = element("dt", "");
      key.append(element("kbd", "", owner.ariaKeyShortcuts ?? ""));
      return [key, element("dd", "", owner.dataset.does ?? owner.textContent ?? "")];
    }),
  );
  dialog?.showModal();
}

export function enableShortcuts(): void {
  delegate("click", "[data-shortcuts]", showHelp);
  document.addEventListener("keydown", (event) => {
    const target = event.target as HTMLElement;
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) {
      target.closest("form")?.requestSubmit();
      return;
    }
    const typing = target.isContentEditable || target.matches("input:not([type=checkbox]), textarea, select");
    if (typing || event.ctrlKey || event.metaKey || event.altKey) return;
    const owner = owners().find((candidate) => candidate.ariaKeyShortcuts === event.key);
    if (!owner) return;
    event.preventDefault();
    if (owner instanceof HTMLInputElement && owner.type === "text") {
      owner.focus();
      owner.select();
    }
    owner.click();
  });
}
