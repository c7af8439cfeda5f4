/** Listens on the whole document, so that the handler also serves elements that arrive later. */
export function delegate<K extends keyof DocumentEventMap>(
  type: K,
  selector: string,
  handle: (event: DocumentEventMap[K], match: HTMLElement) => void,
): void {
  document.addEventListener(type, (event) => {
    const match = event.target instanceof Element && event.target.closest<HTMLElement>(selector);
    if (match) handle(event, match);
  });
}

/** Makes an element whose content is plain text. */
export function element<K extends keyof HTMLElementTagNameMap>(
  tag: K,
  className: string,
  text = "",
): HTMLElementTagNameMap[K] {
  return Object.assign(document.createElement(tag), { className, textContent: text });
}

/** Sets a field as typing would, so that its editor and its draft follow. */
export function fill(field: HTMLInputElement | HTMLTextAreaElement | HTMLSelectElement, value: string): void {
  field.value = value;
  field.dispatchEvent(new Event("input", { bubbles: true }));
}

/** Shows or hides the note that the server does not answer. */
export function showOffline(offline: boolean): void {
  document.querySelector(".offline")?.toggleAttribute("hidden", !offline);
}
