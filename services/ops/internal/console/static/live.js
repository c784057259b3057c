// Keeps a page marked data-live current, by fetching it again and swapping its main element's content.
const main = document.querySelector("main[data-live]");

async function refresh() {
  try {
    if (!document.hidden) {
      const response = await fetch(location.origin + location.pathname);
      const fresh = new DOMParser().parseFromString(await response.text(), "text/html");
      main.replaceChildren(...fresh.querySelector("main").childNodes);
      main.classList.remove("stale");
    }
  } catch {
    main.classList.add("stale");
  }
  setTimeout(refresh, 2000);
}

if (main) setTimeout(refresh, 2000);
