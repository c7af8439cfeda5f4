// A button marked data-copy puts the text at that address on the clipboard.
import { delegate } from "./dom";

async function copy(address: string): Promise<void> {
  const response = await fetch(address);
  if (!response.ok) throw new Error(response.statusText);
  await navigator.clipboard.writeText(await response.text());
}

export function enableCopying(): void {
  delegate("click", "[data-copy]", async (_, button) => {
    // Browsers refuse the clipboard to a page from another machine that is not served by HTTPS.
    button.textContent = await copy(button.dataset.copy ?? "").then(
      () => "(copied)",
      () => "(not copied: download it instead)",
    );
  });
}
