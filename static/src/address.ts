// An address holds a fit as NAME~ID. The name is for the reader; the server goes by the id.

/** Puts the fit's id and present name in the address, so that a reload finds the same fit. */
export function holdFit(): void {
  const fit = document.querySelector<HTMLElement>("[data-fit]")?.dataset.fit?.split("/");
  if (!fit) return;
  const url = new URL(location.href);
  url.pathname = [...fit, ...url.pathname.split("/").slice(fit.length)].join("/");
  history.replaceState(history.state, "", url);
}
