// The form that chooses what a page shows. Each change asks the server for the page afresh.
import { delegate } from "./dom";
import { holdClicks } from "./pending";

const controls = ".controls";

/** Whether a field holds text that has not been sent. */
let typing = false;
/** Ends once the last view that was asked for is shown. */
let loading: Promise<void> | undefined;

function track(xhr: XMLHttpRequest): void {
  const request = new Promise<void>((resolve) => {
    xhr.addEventListener("loadend", () => {
      if (loading === request) loading = undefined;
      resolve();
    });
  });
  loading = request;
  typing = false;
}

function leaveField(): void {
  if (document.activeElement instanceof HTMLElement) document.activeElement.blur();
  typing = false; // text that ended as it began sends nothing
}

async function showTyped(): Promise<boolean> {
  leaveField();
  while (loading) await loading;
  return true;
}

export function enableControls(): void {
  document.addEventListener("input", (event) => {
    typing = (event.target as Element).closest(controls) !== null;
  });
  document.addEventListener("htmx:beforeSend", (event) => {
    if ((event.target as Element).matches(controls)) track((event as CustomEvent<{ xhr: XMLHttpRequest }>).detail.xhr);
  });
  // A view that arrives while the next field is being typed in would wipe it. That field's change asks afresh.
  document.addEventListener("htmx:beforeSwap", (event) => {
    const { requestConfig } = (event as CustomEvent<{ requestConfig: { elt: Element } }>).detail;
    if (typing && requestConfig.elt.matches(controls)) event.preventDefault();
  });
  // The hidden button is the one that Enter presses.
  holdClicks((target) => (typing || loading !== undefined) && !target.hidden, showTyped);

  delegate("keydown", `${controls} input, ${controls} textarea`, (event) => {
    if (event.key === "Escape") leaveField();
  });

  // A zoom into the warm-up ends with the warm-up. This runs before the form is sent.
  const endZoom = ({ target }: Event): void => {
    if (!(target instanceof HTMLInputElement) || !target.matches(`${controls} [name=warmup]:not(:checked)`)) return;
    const field = (name: string) => target.form?.querySelector<HTMLInputElement>(`[name=${name}]`);
    const [from, to] = [field("from"), field("to")];
    if (!to?.value || Number(to.value) > 0) return;
    for (const end of [from, to]) if (end) end.value = "";
  };
  document.addEventListener("change", endZoom, { capture: true });
}
