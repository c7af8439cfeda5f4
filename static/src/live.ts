// Follows a job by server-sent events. Each event is HTML for the element whose data-event names it.
import htmx from "htmx.org";
import { showOffline } from "./dom";

export function followProgress(root: Element): void {
  for (const region of root.querySelectorAll<HTMLElement>("[data-stream]")) {
    let source: EventSource | undefined;
    // Browsers allow six connections to a server, so tabs in the background give theirs up.
    const connectIfShown = (): void => {
      source?.close();
      if (!document.hidden && region.isConnected) source = connect(region);
    };
    document.addEventListener("visibilitychange", connectIfShown);
    connectIfShown();
  }
}

function connect(region: HTMLElement): EventSource {
  const source = new EventSource(region.dataset.stream ?? "");
  for (const target of region.querySelectorAll<HTMLElement>("[data-event]")) {
    source.addEventListener(target.dataset.event ?? "", (event) => {
      htmx.swap(target, event.data, { swapStyle: "innerHTML", swapDelay: 0, settleDelay: 0 });
    });
  }
  source.addEventListener("open", () => showOffline(false));
  source.addEventListener("error", () => showOffline(true));
  source.addEventListener("end", () => {
    source.close();
    location.reload();
  });
  return source;
}
