// Saves a report's notes and captions as they are typed. Each save says which text it started from,
// so that the server can keep what another tab has written since.
import { showOffline } from "./dom";
import { holdClicks } from "./pending";

/** How long typing must pause before it is saved, in milliseconds. */
const pause = 400;

/** The largest body that browsers send on behalf of a page that is closing is 64 kB. */
const mostWhileClosing = 60_000;

interface Edit {
  was: string;
  text: string;
}

class SavedText {
  private readonly field: HTMLTextAreaElement;
  /** Where the browser keeps an edit until the server has it. */
  private readonly key: string;
  private was: string;
  private timer?: ReturnType<typeof setTimeout>;
  private queue = Promise.resolve(true);

  constructor(private readonly box: HTMLElement) {
    this.field = box.querySelector("textarea") as HTMLTextAreaElement;
    this.key = `unsaved ${box.dataset.key}`;
    this.was = this.field.defaultValue;
    this.field.addEventListener("input", () => {
      this.say("Saving…");
      clearTimeout(this.timer);
      this.timer = setTimeout(() => this.save(), pause);
      this.keep();
    });
    const left: Edit | null = JSON.parse(localStorage.getItem(this.key) ?? "null");
    if (left && left.text !== this.was) {
      this.was = left.was;
      this.field.value = left.text;
      this.save();
    } else {
      localStorage.removeItem(this.key);
    }
  }

  get unsaved(): boolean {
    return this.field.value !== this.was;
  }

  /** Sends the edits one after another, and reports whether the server has them all. */
  save(): Promise<boolean> {
    this.queue = this.queue.then(async () => {
      while (this.unsaved) if (!(await this.send())) return false;
      this.keep();
      return true;
    });
    return this.queue;
  }

  private keep(): void {
    const edit: Edit = { was: this.was, text: this.field.value };
    if (this.unsaved) localStorage.setItem(this.key, JSON.stringify(edit));
    else localStorage.removeItem(this.key);
  }

  private say(state: string): void {
    this.box.querySelector("[data-state]")?.replaceChildren(state);
  }

  private async send(): Promise<boolean> {
    const text = this.field.value;
    const body = new URLSearchParams({ was: this.was, text });
    const keepalive = String(body).length < mostWhileClosing;
    const reply = await fetch(this.box.dataset.save ?? "", {
      method: "POST",
      headers: { "HX-Request": "true" }, // so that an error comes as a fragment
      body,
      keepalive,
    }).catch(() => undefined);
    showOffline(!reply);
    const preview = this.box.querySelector("[data-preview]") as HTMLElement;
    if (!reply?.ok) {
      if (reply) preview.innerHTML = await reply.text();
      this.say("Not saved yet; this browser keeps it.");
      return false;
    }
    const saved: { text: string; html: string } = await reply.json();
    preview.innerHTML = saved.html;
    // If typing went on meanwhile, the next save starts from what was sent, and is merged in its turn.
    if (this.field.value === text && saved.text !== text) this.field.value = saved.text;
    this.was = this.field.value === saved.text ? saved.text : text;
    this.say(saved.text === text ? "Saved." : "Saved, together with what was written in another tab.");
    return true;
  }
}

export function saveAsTyped(): void {
  const texts = [...document.querySelectorAll<HTMLElement>("[data-save]")].map((box) => new SavedText(box));
  const saveAll = async (): Promise<boolean> => (await Promise.all(texts.map((text) => text.save()))).every(Boolean);
  // One can leave without a save, since the browser keeps the edit, but not download.
  holdClicks(
    () => texts.some((text) => text.unsaved),
    async (target) => (await saveAll()) || !target.hasAttribute("download"),
  );
  document.addEventListener("visibilitychange", saveAll);
}
