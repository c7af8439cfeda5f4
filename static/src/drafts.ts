// Keeps what is typed in a form marked data-draft, so that it outlives a reload, a closed tab or a stopped server.
import { delegate, element, fill } from "./dom";

type Field = HTMLInputElement | HTMLTextAreaElement | HTMLSelectElement;

const storageKey = (): string => `draft ${location.pathname}${location.search}`;
const isToggle = (field: Field): field is HTMLInputElement => field.type === "checkbox" || field.type === "radio";
const fieldKey = (field: Field): string => (isToggle(field) ? `${field.name}=${field.value}` : field.name);
const stateOf = (field: Field): string => (isToggle(field) ? String(field.checked) : field.value);

function fieldsOf(form: HTMLElement): Field[] {
  return [...form.querySelectorAll<Field>("input[name], textarea[name], select[name]")].filter(
    (field) => field.type !== "file" && field.type !== "hidden",
  );
}

function save(field: Field): void {
  const draft = load();
  const group = isToggle(field) && field.form ? fieldsOf(field.form).filter((f) => f.name === field.name) : [field];
  for (const member of group) draft[fieldKey(member)] = stateOf(member);
  try {
    localStorage.setItem(storageKey(), JSON.stringify(draft));
  } catch {
    // Too large for the browser's storage. The page still holds it, so warn before leaving.
    window.onbeforeunload = (event) => event.preventDefault();
  }
}

function load(): Record<string, string> {
  return JSON.parse(localStorage.getItem(storageKey()) ?? "{}");
}

function restore(form: HTMLElement): void {
  const draft = load();
  const changed = fieldsOf(form).filter((field) => (draft[fieldKey(field)] ?? stateOf(field)) !== stateOf(field));
  if (changed.length === 0) return;
  for (const field of changed) {
    const state = draft[fieldKey(field)] ?? "";
    if (isToggle(field)) field.checked = state === "true";
    else fill(field, state);
  }
  const discard = element("button", "link", "Start afresh");
  discard.type = "button";
  discard.addEventListener("click", () => {
    localStorage.removeItem(storageKey());
    location.replace(location.pathname + location.search);
  });
  const notice = element("p", "notice", "This is what you last typed here. ");
  notice.append(discard);
  form.prepend(notice);
}

export function keepDrafts(): void {
  for (const form of document.querySelectorAll<HTMLElement>("form[data-draft]")) restore(form);
  delegate("input", "form[data-draft] [name]:not([type=file])", (_, field) => save(field as Field));
  // A redirect answers a form that the server accepted: the workspace has the text now.
  document.addEventListener("htmx:beforeOnLoad", (event) => {
    const { xhr } = (event as CustomEvent<{ xhr: XMLHttpRequest }>).detail;
    if ((event.target as Element).matches("form[data-draft]") && xhr.getResponseHeader("HX-Redirect")) {
      localStorage.removeItem(storageKey());
      window.onbeforeunload = null;
    }
  });
}
