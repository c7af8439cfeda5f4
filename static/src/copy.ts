// A button marked data-copy puts the text at that address on the clipboard, and one marked data-copy-text that text.
import { delegate } from "./dom";

async function textAt(address: string, type: string): Promise<Blob> {
  const response = await fetch(address);
  if (!response.ok) throw new Error(response.statusText);
  return new Blob([await response.text()], { type });
}

/** Safari allows a write only within the click, so the clipboard is handed the text as a promise. */
async function copy({ copy: address = "", copyText }: DOMStringMap): Promise<void> {
  // A word processor makes a table of what is marked as HTML.
  const type = /\.html(\?|$)/.test(address) ? "text/html" : "text/plain";
  await navigator.clipboard.write([new ClipboardItem({ [type]: copyText ?? textAt(address, type) })]);
}

export function enableCopying(): void {
  delegate("click", "[data-copy], [data-copy-text]", async (_, button) => {
    const [done, failed] = button.dataset.copy
      ? ["(copied)", "(not copied: download it instead)"]
      : ["Copied", "Not copied: select it instead"];
    // Browsers refuse the clipboard to a page from another machine that is not served by HTTPS.
    button.textContent = await copy(button.dataset).then(
      () => done,
      () => failed,
    );
  });
}
