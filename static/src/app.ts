// What every page runs. The pages are made on the server; this adds only what a link or a form cannot do.
import htmx from "htmx.org";
import { holdFit } from "./address";
import { enableControls } from "./controls";
import { enableCopying } from "./copy";
import { showOffline } from "./dom";
import { keepDrafts } from "./drafts";
import { acceptDrops } from "./drop";
import { enableEditor } from "./edits";
import { followProgress } from "./live";
import { saveAsTyped } from "./notes";
import { enablePickers } from "./picker";
import { enablePlots } from "./plot";
import { enableShortcuts } from "./shortcuts";

Object.assign(htmx.config, {
  allowEval: false,
  allowScriptTags: false,
  includeIndicatorStyles: false,
  attributesToSettle: [],
  defaultSettleDelay: 0,
  disableInheritance: true,
  // Every view is a URL, so Back simply loads it.
  historyCacheSize: 0,
  refreshOnHistoryMiss: true,
  // The server words its own errors, and says where they go.
  responseHandling: [
    { code: "204", swap: false },
    { code: "[23]..", swap: true },
    { code: "...", swap: true, error: true },
  ],
});

document.addEventListener("htmx:sendError", () => showOffline(true));
document.addEventListener("htmx:beforeRequest", (event) => {
  showOffline(false);
  if (event.target instanceof HTMLFormElement) {
    event.target.querySelector("[data-answer]")?.replaceChildren();
  }
});

// A form's answer may fall below the window.
document.addEventListener("htmx:afterSwap", (event) => {
  const target = event.target as Element;
  if (target.matches("[data-answer]")) target.scrollIntoView({ block: "nearest" });
});

// Empty fields mean "the default", and stay out of the URL.
document.addEventListener("htmx:configRequest", (event) => {
  const { verb, formData } = (event as CustomEvent<{ verb: string; formData: FormData }>).detail;
  if (verb !== "get") return;
  for (const name of new Set(formData.keys())) {
    if (formData.getAll(name).every((value) => value === "")) formData.delete(name);
  }
});

holdFit();
keepDrafts();
acceptDrops();
saveAsTyped();
enableControls();
enableCopying();
enableEditor();
enablePickers();
enablePlots();
enableShortcuts();
htmx.onLoad((element) => followProgress(element as Element));
