// Hover, zoom and brushing. The server draws the plots; a drag only changes the URL that it draws from.
import htmx from "htmx.org";
import { delegate, element } from "./dom";

interface Point {
  clientX: number;
  clientY: number;
}

/** One axis of a panel: the token by which the server knows what is along it, and its value at a place on the screen. */
interface Axis {
  token: string;
  at(point: Point): number;
}

const iteration = "iteration:";

/** A drag shorter than this, in pixels, is a click. */
const leastDrag = 5;

/** The place of a panel's data area on the screen. */
function boxOf(panel: SVGGElement): DOMRect {
  const [left = 0, top = 0, width = 0, height = 0] = (panel.dataset.box ?? "").split(" ").map(Number);
  const toScreen = panel.getScreenCTM() ?? new DOMMatrix();
  const corner = new DOMPoint(left, top).matrixTransform(toScreen);
  return new DOMRect(corner.x, corner.y, width * toScreen.a, height * toScreen.d);
}

/** The panel's numeric axes, horizontal first. */
function axesOf(panel: SVGGElement): Axis[] {
  const box = boxOf(panel);
  return ["x", "y"]
    .filter((name) => panel.dataset[name])
    .map((name) => {
      const [low = 0, high = 1] = (panel.dataset[name] ?? "").split(" ").map(Number);
      return {
        token: panel.dataset[`${name}Brush`] ?? "",
        at({ clientX, clientY }) {
          const along = name === "x" ? (clientX - box.left) / box.width : (box.bottom - clientY) / box.height;
          const share = Math.min(Math.max(along, 0), 1);
          return panel.dataset[`${name}Log`] ? low * (high / low) ** share : low + share * (high - low);
        },
      };
    });
}

function panelAt(plot: HTMLElement, { clientX, clientY }: Point): SVGGElement | undefined {
  return [...plot.querySelectorAll<SVGGElement>("[data-box]")].find((panel) => {
    const box = boxOf(panel);
    return clientX >= box.left && clientX <= box.right && clientY >= box.top && clientY <= box.bottom;
  });
}

/** Words a token: "log:tau" is log tau, and ":tau" is tau. */
const nameOf = (axis: Axis): string => axis.token.replace(":", " ").trim();

/** The value under the pointer, with the digits that one pixel can tell apart. */
function reading(axis: Axis, point: Point): string {
  const value = axis.at(point);
  if (axis.token === iteration) return value.toFixed(0);
  const shifted = (by: number): number => axis.at({ clientX: point.clientX + by, clientY: point.clientY + by });
  const digits = Math.ceil(Math.log10(Math.abs(value / (shifted(1) - shifted(-1))))) + 1;
  return String(Number(value.toPrecision(Math.min(Math.max(digits || 1, 1), 17))));
}

/** The URL of this page, zoomed to the iterations or with the draws marked that lie between two corners. */
function viewOf(panel: SVGGElement, start: Point, end: Point): URL {
  const url = new URL(location.href);
  const axes = axesOf(panel).filter((axis) => axis.token);
  const span = (axis: Axis): number[] => [start, end].map((p) => Number(reading(axis, p))).sort((a, b) => a - b);
  const time = axes.find((axis) => axis.token === iteration);
  if (time) {
    const [from, to] = span(time);
    url.searchParams.set("from", String(from));
    url.searchParams.set("to", String(to));
    return url;
  }
  url.searchParams.delete("brush");
  for (const axis of axes) {
    url.searchParams.append("brush", [...span(axis), axis.token].join(":"));
  }
  return url;
}

function drag(start: PointerEvent, panel: SVGGElement): void {
  const box = boxOf(panel);
  const wholeHeight = panel.dataset.xBrush === iteration || !panel.dataset.yBrush;
  const outline = document.body.appendChild(element("div", "brush"));
  const listening = new AbortController();
  const { signal } = listening;
  signal.addEventListener("abort", () => outline.remove());
  const stretch = (now: Point): void => {
    Object.assign(outline.style, {
      left: `${Math.min(start.clientX, now.clientX)}px`,
      width: `${Math.abs(start.clientX - now.clientX)}px`,
      top: `${wholeHeight ? box.top : Math.min(start.clientY, now.clientY)}px`,
      height: `${wholeHeight ? box.height : Math.abs(start.clientY - now.clientY)}px`,
    });
  };
  const finish = (end: Point): void => {
    listening.abort();
    if (Math.abs(end.clientX - start.clientX) < leastDrag) return;
    const url = viewOf(panel, start, end);
    htmx.ajax("get", url.pathname + url.search, { target: "#page", select: "#page", swap: "outerHTML", push: "true" });
  };
  document.addEventListener("pointermove", stretch, { signal });
  document.addEventListener("pointerup", finish, { signal });
  document.addEventListener("pointercancel", () => listening.abort(), { signal });
}

export function enablePlots(): void {
  const readout = element("div", "readout");
  delegate("pointermove", ".drawing", (event, plot) => {
    const panel = panelAt(plot, event);
    const axes = panel ? axesOf(panel) : [];
    if (axes.length === 0) return readout.remove();
    readout.textContent = axes.map((axis) => `${nameOf(axis)}  ${reading(axis, event)}`.trim()).join("\n");
    Object.assign(readout.style, { left: `${event.clientX + 14}px`, top: `${event.clientY + 14}px` });
    plot.append(readout);
  });
  delegate("pointerout", ".drawing", () => readout.remove());
  delegate("pointerdown", ".drawing.draggable", (event, plot) => {
    const panel = panelAt(plot, event);
    if (event.button === 0 && panel?.dataset.xBrush) drag(event, panel);
  });
}
