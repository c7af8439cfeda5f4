// An address holds a fit as NAME~ID. The name is for the reader; the server goes by the id.

/** Puts the fit's id and present name in the address, so that a reload finds the same fit. */
export function holdFit(): void {
  const fit = document.querySelector<HTMLElement>("[data-fit]")?.dataset.fit?.split("/");
  if (!fit) return;
  const url = new URL(location.href);
  url.pathname = [...fit, ...url.pathname.split("/").slice(fit.length)].join("/");
  history.replaceState(history.state, "", url);
}

const withoutName = (text: string): string => text.replace(/^.*(?=~[a-z2-7]{26}$)/, "");

/** The page's path and query without the names of fits, which a rename changes. */
export function stableAddress(): string {
  const query = [...new URLSearchParams(location.search)].map(([key, value]) => [key, withoutName(value)]);
  const path = location.pathname.split("/").map(withoutName).join("/");
  return query.length > 0 ? `${path}?${new URLSearchParams(query)}` : path;
}
