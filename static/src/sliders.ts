// The sliders of a prior. They rewrite its statement, so that the text stays the whole model.
import { fill } from "./dom";

/** A slider runs from -2 to 2: in powers of ten for a positive number, and otherwise in pairs of its unit. */
function numberOf(slider: HTMLInputElement): string {
  const [start, unit, position] = [Number(slider.dataset.value), Number(slider.dataset.unit), slider.valueAsNumber];
  if (position === 0) return slider.dataset.value ?? "";
  const step = 10 ** (Math.floor(Math.log10(unit)) - 2);
  const value =
    unit === 0
      ? Number((start * 10 ** position).toPrecision(3))
      : Number((Math.round((start + 2 * position * unit) / step) * step).toPrecision(12));
  // Stan's integers stop at 2³¹.
  return Math.abs(value) < 1e9 ? String(value) : value.toExponential();
}

/** Where part occurs in text, nearest to where it was, or -1. */
function nearest(text: string, part: string, offset: number): number {
  const [before, after] = [text.lastIndexOf(part, offset), text.indexOf(part, offset)];
  return before < 0 || (after >= 0 && after - offset < offset - before) ? after : before;
}

function rewrite(prior: HTMLElement, field: HTMLTextAreaElement): void {
  const pieces: string[] = JSON.parse(prior.dataset.pieces ?? "[]");
  const numbers = [...prior.querySelectorAll("input")].map(numberOf);
  const statement = pieces.map((piece, i) => piece + (numbers[i] ?? "")).join("");
  const written = prior.dataset.written ?? "";
  if (field.name === "prior") {
    const others = field.value.split("\n").filter((line) => line.trim() !== "");
    const at = others.findIndex((line) => line.trim() === written);
    others[at < 0 ? others.length : at] = statement;
    fill(field, others.join("\n"));
  } else {
    const at = nearest(field.value, written, Number(prior.dataset.offset));
    if (at < 0) return; // the statement has been edited since, and new sliders are on their way
    fill(field, field.value.slice(0, at) + statement + field.value.slice(at + written.length));
  }
  prior.dataset.written = statement;
}

export function enableSliders(fieldNamed: (name: string) => Element | null): void {
  document.getElementById("live-sliders")?.addEventListener("input", (event) => {
    const slider = event.target as HTMLInputElement;
    const prior = slider.closest<HTMLElement>(".prior");
    const field = fieldNamed(prior?.dataset.field ?? "");
    if (!prior || !(field instanceof HTMLTextAreaElement)) return;
    slider.ariaValueText = numberOf(slider);
    slider.nextElementSibling?.replaceChildren(numberOf(slider));
    rewrite(prior, field);
  });
}
