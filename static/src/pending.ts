// A link or button acts on the page as the server last drew it. If something typed has yet to reach the server, the click waits.

const clickable = "a[href], button";

/** What an element is called, and how many of that name come before it: enough to find it again on a redrawn page. */
function finder(target: HTMLElement): () => HTMLElement | undefined {
  const namesakes = (): HTMLElement[] =>
    [...document.querySelectorAll<HTMLElement>(clickable)].filter(
      (other) => other.textContent === target.textContent && other.ariaLabel === target.ariaLabel,
    );
  const at = namesakes().indexOf(target);
  return () => (target.isConnected ? target : namesakes()[at]);
}

/** Holds back a click for which `waits` is true until `finish` ends, and then repeats it if that went well. */
export function holdClicks(
  waits: (target: HTMLElement) => boolean,
  finish: (target: HTMLElement) => Promise<boolean>,
): void {
  let repeating = false;
  const held = (event: MouseEvent): HTMLElement | undefined => {
    const target = event.target instanceof Element && event.target.closest<HTMLElement>(clickable);
    const plain = event.button === 0 && !event.ctrlKey && !event.metaKey && !event.shiftKey;
    return target && plain && !repeating && waits(target) ? target : undefined;
  };
  // Leaving the field now could redraw the page between the press and the release, and lose the click.
  document.addEventListener("mousedown", (event) => {
    if (held(event)) event.preventDefault();
  });
  const hold = async (event: MouseEvent): Promise<void> => {
    const target = held(event);
    if (!target) return;
    event.preventDefault();
    event.stopImmediatePropagation();
    const find = finder(target);
    if (!(await finish(target))) return;
    repeating = true;
    find()?.click();
    repeating = false;
  };
  document.addEventListener("click", hold, { capture: true });
}
