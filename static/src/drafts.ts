// Keeps what is typed in a form marked data-draft, so that it outlives a reload, a closed tab or a stopped server.
// Each tab has its own draft, and a new tab opens on the one that was typed last.
import htmx from "htmx.org";
import { delegate, element, fill } from "./dom";

type Field = HTMLInputElement | HTMLTextAreaElement | HTMLSelectElement;
type Entry = [name: string, value: string];

/** All that differs from the form as it was served. */
interface Draft {
  fields: Record<string, string>;
  /** The fields of each part marked data-redrawn, by its id. The server draws the part from them. */
  parts: Record<string, Entry[]>;
}

const drafted = "form[data-draft]";
const served = new WeakMap<HTMLElement, Draft>();

const storageKey = (form: HTMLElement): string => `draft ${form.dataset.draft}`;
const isToggle = (field: Field): field is HTMLInputElement => field.type === "checkbox" || field.type === "radio";
const fieldKey = (field: Field): string => (isToggle(field) ? `${field.name}=${field.value}` : field.name);
const stateOf = (field: Field): string => (isToggle(field) ? String(field.checked) : field.value);

function fieldsIn(root: Element): Field[] {
  return [...root.querySelectorAll<Field>("input, textarea, select")].filter((f) => f.name && f.type !== "file");
}

/** Hidden fields are the server's, unless they are marked data-kept. */
function typedFields(form: HTMLElement): Field[] {
  return fieldsIn(form).filter(
    (field) => !field.closest("[data-redrawn]") && field.matches(":not([type=hidden]), [data-kept]"),
  );
}

function snapshot(form: HTMLElement): Draft {
  const entriesOf = (part: Element): Entry[] => fieldsIn(part).map((field) => [field.name, field.value]);
  return {
    fields: Object.fromEntries(typedFields(form).map((field) => [fieldKey(field), stateOf(field)])),
    parts: Object.fromEntries([...form.querySelectorAll("[data-redrawn]")].map((part) => [part.id, entriesOf(part)])),
  };
}

function changes<T>(now: Record<string, T>, before: Record<string, T>): Record<string, T> {
  return Object.fromEntries(Object.entries(now).filter(([key, value]) => String(value) !== String(before[key])));
}

function save(form: HTMLElement): void {
  const now = snapshot(form);
  const before = served.get(form) ?? now;
  const draft: Draft = { fields: changes(now.fields, before.fields), parts: changes(now.parts, before.parts) };
  const text = JSON.stringify(draft);
  try {
    for (const storage of [sessionStorage, localStorage]) storage.setItem(storageKey(form), text);
  } catch {
    // Too large for the browser's storage. The page still holds it, so warn before leaving.
    window.onbeforeunload = (event) => event.preventDefault();
  }
}

const stored = (key: string): string | null => sessionStorage.getItem(key) ?? localStorage.getItem(key);

/** Leaves alone a later draft of another tab. */
function forget(form: HTMLElement): void {
  const key = storageKey(form);
  if (localStorage.getItem(key) === stored(key)) localStorage.removeItem(key);
  sessionStorage.removeItem(key);
  window.onbeforeunload = null;
}

function redraw(part: HTMLElement, entries: Entry[]): void {
  // Until the answer comes, hidden fields stand in, so that the form is whole if it is sent or saved meanwhile.
  part.replaceChildren(
    ...entries.map(([name, value]) => Object.assign(element("input", ""), { type: "hidden", name, value })),
  );
  htmx.ajax("post", part.getAttribute("hx-post") ?? "", { source: part, target: part });
}

function restore(form: HTMLElement): void {
  const before = snapshot(form);
  served.set(form, before);
  const draft: Draft = JSON.parse(stored(storageKey(form)) ?? '{"fields": {}, "parts": {}}');
  const fields = changes(draft.fields, before.fields);
  const parts = changes(draft.parts, before.parts);
  const changed = typedFields(form).filter((field) => fieldKey(field) in fields);
  if (changed.length === 0 && Object.keys(parts).length === 0) return;
  for (const field of changed) {
    const state = fields[fieldKey(field)] ?? "";
    if (isToggle(field)) field.checked = state === "true";
    else fill(field, state);
    field.closest("details")?.setAttribute("open", "");
  }
  for (const part of form.querySelectorAll<HTMLElement>("[data-redrawn]")) {
    const entries = parts[part.id];
    if (entries) redraw(part, entries);
  }
  save(form);
  const discard = element("button", "link", "Start afresh");
  discard.type = "button";
  discard.addEventListener("click", () => {
    forget(form);
    sessionStorage.setItem(storageKey(form), '{"fields": {}, "parts": {}}');
    location.replace(location.pathname + location.search);
  });
  const notice = element("p", "notice", "This is what you last typed here. ");
  notice.append(discard);
  form.prepend(notice);
}

function restoreNew(): void {
  for (const form of document.querySelectorAll<HTMLElement>(drafted)) {
    if (!served.has(form)) restore(form);
  }
}

export function keepDrafts(): void {
  restoreNew();
  delegate("input", drafted, (_, form) => save(form));
  // An answer may bring a new form, or new fields to a form, as a table or simulated data do.
  document.addEventListener("htmx:afterSettle", (event) => {
    restoreNew();
    const filled = (event.target as Element).closest("[data-redrawn], [data-fills]")?.closest<HTMLElement>(drafted);
    if (filled) save(filled);
  });
  // A redirect answers a form that the server accepted: the workspace has the text now.
  document.addEventListener("htmx:beforeOnLoad", (event) => {
    const { xhr } = (event as CustomEvent<{ xhr: XMLHttpRequest }>).detail;
    const form = (event.target as Element).closest<HTMLElement>(drafted);
    if (form && xhr.getResponseHeader("HX-Redirect")) forget(form);
  });
}
