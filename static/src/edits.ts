// The live editor. A pause in typing sends the form, and the answer brings each part of the page as it is ready.
// A part is dimmed from the first keystroke until the answer to that very text replaces it.
import htmx from "htmx.org";
import { delegate, fill, showOffline } from "./dom";
import { enableSliders } from "./sliders";

/** How long typing must pause, in milliseconds. */
const pause = 250;
/** Fields that have no bearing on what is shown. */
const aside = ["name", "function", "arguments", "simulator", "as"];

type Field = HTMLInputElement | HTMLTextAreaElement | HTMLSelectElement;

function modelOf(form: HTMLFormElement): URLSearchParams {
  const model = new URLSearchParams();
  for (const [name, value] of new FormData(form)) {
    if (typeof value === "string" && !aside.includes(name)) model.append(name, value);
  }
  return model;
}

async function* lines(body: ReadableStream<BufferSource>): AsyncGenerator<string> {
  const reader = body.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
    const whole = (rest + chunk.value).split("\n");
    rest = whole.pop() ?? "";
    yield* whole;
  }
}

function show(id: string, html: string): void {
  const part = document.getElementById(id);
  if (!part) return;
  // A slider that is being moved stays, and its statement is the one that was fitted.
  const sliding = part.querySelector("input[type=range]:focus") !== null;
  if (!sliding) htmx.swap(part, html, { swapStyle: "innerHTML", swapDelay: 0, settleDelay: 0 });
  part.classList.remove("stale");
}

/** The formula's field wraps, but holds one line: Enter fits it, and pasted lines are joined. */
function keepToOneLine(field: HTMLTextAreaElement, fit: () => void): void {
  field.addEventListener("beforeinput", (event) => {
    if (event.inputType !== "insertLineBreak") return;
    event.preventDefault();
    fit();
  });
  field.addEventListener("input", () => {
    if (field.value.includes("\n")) field.value = field.value.replaceAll("\n", " ");
  });
}

class Editor {
  private edit = 0;
  private sent = "";
  private timer = 0;
  private request?: AbortController;
  private readonly id = crypto.getRandomValues(new Uint32Array(3)).join("-");

  constructor(
    private readonly form: HTMLFormElement,
    private readonly root: HTMLElement,
  ) {
    this.field("editor")?.setAttribute("value", this.id);
  }

  field(name: string): Field | null {
    return this.form.querySelector<Field>(`[name="${CSS.escape(name)}"]:not([type=checkbox])`);
  }

  /** Sends the form after a delay, if it has changed or a fit is asked for. */
  update(delay: number, asked = false): void {
    const model = modelOf(this.form);
    if (model.toString() === this.sent && !asked) return;
    this.sent = model.toString();
    this.request?.abort();
    clearTimeout(this.timer);
    for (const part of this.root.querySelectorAll("[data-part], #live-status")) part.classList.add("stale");
    document.getElementById("underline")?.replaceChildren();
    this.root.ariaBusy = "true";
    this.timer = window.setTimeout(() => this.send(model, asked), delay);
  }

  private async send(model: URLSearchParams, asked: boolean): Promise<void> {
    this.request = new AbortController();
    const { signal } = this.request;
    model.set("edit", String(++this.edit));
    model.set("width", String(document.getElementById("live-estimates")?.clientWidth));
    if (asked) model.set("asked", "1");
    try {
      const headers = { "HX-Request": "true" };
      const reply = await fetch(this.root.dataset.live ?? "", { method: "POST", body: model, headers, signal });
      showOffline(false);
      if (!reply.ok) show("live-status", await reply.text());
      else if (reply.body) await this.receive(reply.body, signal);
    } catch {
      if (signal.aborted) return;
      showOffline(true);
      this.sent = "";
    }
    if (!signal.aborted) this.root.ariaBusy = "false";
  }

  private async receive(body: ReadableStream<BufferSource>, signal: AbortSignal): Promise<void> {
    for await (const line of lines(body)) {
      if (signal.aborted) return;
      const { part, html }: { part: string; html: string } = JSON.parse(line);
      show(part, html);
    }
  }

  /** Enters values as typing would, and fits at once. Values after a name's first tick its boxes. */
  enter(values: Record<string, string[]>): void {
    const entered = Object.entries(values).flatMap(([name, [value = "", ...ticked]]) => {
      for (const box of this.form.querySelectorAll<HTMLInputElement>(`[type=checkbox][name="${CSS.escape(name)}"]`)) {
        if (box.checked !== ticked.includes(box.value)) box.click();
      }
      const field = this.field(name);
      if (!field || field.value === value) return [];
      fill(field, value);
      field.closest("details")?.setAttribute("open", "");
      return [field];
    });
    // The button is about to go, so the keyboard goes on from what it changed.
    entered[0]?.focus({ preventScroll: true });
    this.update(0, true);
  }

  close(): void {
    navigator.sendBeacon(`${this.root.dataset.live}/close`, new URLSearchParams({ editor: this.id }));
  }
}

export function enableEditor(): void {
  const root = document.querySelector<HTMLElement>("[data-live]");
  const form = root?.closest("form");
  if (!root || !form) return;
  const editor = new Editor(form, root);
  form.addEventListener("input", (event) => {
    const typed = (event.target as Element).matches("input:not([type=checkbox]), textarea");
    editor.update(typed ? pause : 0);
  });
  // A table, a choice of its columns or simulated data come with an answer of the server.
  form.addEventListener("htmx:afterSettle", (event) => {
    if ((event.target as Element).closest("[data-redrawn], [data-fills]")) editor.update(0);
  });
  const formula = editor.field("formula");
  if (formula instanceof HTMLTextAreaElement) keepToOneLine(formula, () => editor.update(0, true));
  delegate("click", "[data-fit-now]", (event) => {
    if (document.activeElement === editor.field("name")) return; // Enter there keeps the fit
    event.preventDefault();
    editor.update(0, true);
  });
  // A button of a dimmed part was made for an older text, which it would bring back.
  delegate("click", "[data-enters]:not(.stale *)", (_, button) => {
    editor.enter(JSON.parse(button.dataset.enters ?? "{}"));
  });
  window.addEventListener("pagehide", () => editor.close());
  enableSliders((name) => editor.field(name));
  editor.update(0);
}
