// @ts-check
// Search as you type, and keyboard shortcuts. Every page also works without this script.

const form = /** @type {HTMLFormElement} */ (document.getElementById("search"));
const box = /** @type {HTMLInputElement} */ (document.getElementById("q"));
const PAUSE_MS = 120;
let timer = 0;
let request = new AbortController();

/** Shows the results. On a page that has none, they take the place of its content. */
async function search() {
  request.abort();
  request = new AbortController();
  const query = new URLSearchParams();
  new FormData(form).forEach((value, name) => value && query.set(name, String(value)));
  const url = `/search?${query}`;
  const response = await fetch(url, { signal: request.signal });
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  const isSearchPage = document.getElementById("results") !== null;
  const part = isSearchPage && page.getElementById("results") ? "results" : "main";
  document.getElementById(part)?.replaceWith(page.getElementById(part) ?? "");
  document.title = page.title;
  history[isSearchPage ? "replaceState" : "pushState"](null, "", url);
}

document.addEventListener("input", (event) => {
  if (/** @type {HTMLInputElement} */ (event.target).form !== form) {
    return;
  }
  clearTimeout(timer);
  timer = setTimeout(() => search().catch((error) => error.name === "AbortError" || form.submit()), PAUSE_MS);
});

document.addEventListener("keydown", (event) => {
  const stops = /** @type {HTMLElement[]} */ ([box, ...document.querySelectorAll("a.hit")]);
  const at = stops.findIndex((stop) => stop === event.target);
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (event.key === "/" && !(event.target instanceof HTMLInputElement)) {
    event.preventDefault();
    box.select();
  } else if (step && at >= 0 && stops[at + step]) {
    event.preventDefault();
    stops[at + step].focus();
  }
});

addEventListener("popstate", () => {
  const showsResults = document.getElementById("results") !== null;
  if (showsResults !== (location.pathname === "/search")) location.reload();
});

// A picture may be larger than its frame, and opens with its most connected memory in the middle.
const hub = document.getElementById("hub");
const canvas = hub?.closest(".canvas");
if (hub && canvas) {
  const [inner, outer] = [hub.getBoundingClientRect(), canvas.getBoundingClientRect()];
  canvas.scrollBy(inner.x - outer.x - (outer.width - inner.width) / 2, inner.y - outer.y - (outer.height - inner.height) / 2);
}
