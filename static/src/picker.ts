// The variable picker: a text field of names and patterns, completed by a search on the server.
import { delegate, fill } from "./dom";

let pending: AbortController | undefined;
/** Whether the last name in the field is being typed, so that a choice completes it. Otherwise a choice is added. */
let completing = false;

function listOf(input: HTMLElement): HTMLElement | null {
  return document.getElementById(input.getAttribute("aria-controls") ?? "");
}

/** Splits off the name being typed. Commas inside brackets, as in Omega[1,2], do not separate names. */
function splitLast(text: string): [before: string, last: string] {
  let depth = 0;
  let start = 0;
  for (let i = 0; i < text.length; i++) {
    const c = text.charAt(i);
    if ("[(".includes(c)) depth++;
    else if ("])".includes(c)) depth--;
    else if (c === "," && depth === 0) start = i + 1;
  }
  return [text.slice(0, start), text.slice(start).trim()];
}

/** Splits a formula around the name being typed at the caret, which may be in backticks. */
function splitWord(input: HTMLInputElement): [before: string, word: string, after: string] {
  const caret = input.selectionStart ?? input.value.length;
  const head = input.value.slice(0, caret);
  const quoted = head.split("`").length % 2 === 0;
  const start = quoted ? head.lastIndexOf("`") : head.search(/(\p{L}[\p{L}\p{N}._]*)?$/u);
  return [head.slice(0, start), head.slice(start), input.value.slice(caret).replace(/^[\p{L}\p{N}._]*/u, "")];
}

const takesWords = (input: HTMLElement): boolean => input.dataset.words !== undefined;

function show(input: HTMLElement, open: boolean): void {
  if (!open) pending?.abort();
  listOf(input)?.toggleAttribute("hidden", !open);
  input.setAttribute("aria-expanded", String(open));
  input.removeAttribute("aria-activedescendant");
}

async function search(input: HTMLInputElement, text: string): Promise<void> {
  pending?.abort();
  pending = new AbortController();
  const url = new URL(input.dataset.search ?? "", location.href);
  url.searchParams.set("q", text);
  if (takesWords(input)) {
    for (const hidden of input.form?.querySelectorAll<HTMLInputElement>("input[type=hidden]") ?? []) {
      url.searchParams.set(hidden.name, hidden.value);
    }
  }
  const list = listOf(input);
  // A search that was overtaken or failed leaves the field usable as plain text.
  const options = await fetch(url, { signal: pending.signal })
    .then((reply) => (reply.ok ? reply.text() : undefined))
    .catch(() => undefined);
  if (!list || options === undefined) return;
  list.innerHTML = options;
  for (const [i, option] of [...list.children].entries()) option.id = `${list.id}-${i}`;
  show(input, list.children.length > 0);
}

function withChoice(input: HTMLInputElement, name: string): string {
  const allSelected = input.selectionStart === 0 && input.selectionEnd === input.value.length;
  if (input.dataset.single !== undefined || allSelected) return name;
  const kept = (completing ? splitLast(input.value)[0] : input.value).replace(/[\s,]+$/, "");
  const names: string[] = [];
  for (let rest = kept; rest !== ""; ) {
    const [before, last] = splitLast(rest);
    names.unshift(last);
    rest = before.slice(0, -1);
  }
  return [...new Set([...names, name])].join(", ");
}

/** Opens the list on what is being typed, or else on everything. */
function offer(input: HTMLInputElement): void {
  search(input, completing && !takesWords(input) ? splitLast(input.value)[1] : "");
}

function choose(input: HTMLInputElement, option: HTMLElement): void {
  if (takesWords(input)) {
    const [before, , after] = splitWord(input);
    const head = before + option.dataset.value;
    input.value = head + after;
    input.setSelectionRange(head.length, head.length);
    input.dispatchEvent(new Event("input", { bubbles: true }));
    show(input, false);
    return;
  }
  fill(input, withChoice(input, option.dataset.value ?? ""));
  completing = false;
  show(input, false);
  input.dispatchEvent(new Event("change", { bubbles: true }));
}

function move(input: HTMLInputElement, step: number): void {
  const options = [...(listOf(input)?.children ?? [])];
  const current = options.findIndex((option) => option.id === input.getAttribute("aria-activedescendant"));
  const next = options.at(current < 0 ? Math.min(step, 0) : (current + step) % options.length);
  if (!next) return;
  for (const option of options) option.setAttribute("aria-selected", String(option === next));
  input.setAttribute("aria-activedescendant", next.id);
  next.scrollIntoView({ block: "nearest" });
}

export function enablePickers(): void {
  const field = "[data-search]";
  delegate("input", field, (_, match) => {
    const input = match as HTMLInputElement;
    const [, text] = takesWords(input) ? splitWord(input) : splitLast(input.value);
    completing = true;
    if (text === "" && takesWords(input)) show(input, false);
    else search(input, text);
  });
  delegate("click", `${field}:not([data-words])`, (_, input) => offer(input as HTMLInputElement));
  delegate("focusout", field, (_, input) => {
    completing = false;
    show(input, false);
  });
  delegate("keydown", field, (event, match) => {
    const input = match as HTMLInputElement;
    const active = document.getElementById(input.getAttribute("aria-activedescendant") ?? "");
    if (event.key === "ArrowDown" || event.key === "ArrowUp") {
      event.preventDefault();
      if (input.getAttribute("aria-expanded") === "true") move(input, event.key === "ArrowDown" ? 1 : -1);
      else offer(input);
    } else if (event.key === "Enter" && active) {
      event.preventDefault();
      choose(input, active);
    } else if (event.key === "Enter") {
      completing = false;
      show(input, false);
    } else if (event.key === "Escape") {
      if (!takesWords(input) || input.getAttribute("aria-expanded") !== "true") input.blur();
      show(input, false);
    }
  });
  delegate("mousedown", ".picker [role=option]", (event, option) => {
    event.preventDefault(); // keeps the focus in the field
    const input = option.closest(".picker")?.querySelector<HTMLInputElement>(field);
    if (input) choose(input, option);
  });
}
