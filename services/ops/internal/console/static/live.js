// Keeps a page that has a #live label current, and makes the label say how old its figures are when it cannot.
const main = document.querySelector("main");
const label = document.querySelector("#live");
const everyMs = 2000, staleAfterMs = 5000, giveUpAfterMs = 15000;
let lastAnswer = Date.now(), failed = false;

// patch changes only what differs, so that the selection, the focus and what has been unfolded stay as they are.
function patch(shown, fresh) {
  if (shown.isEqualNode(fresh)) return;
  if (shown.nodeName !== fresh.nodeName) return shown.replaceWith(fresh);
  if (shown.nodeType !== Node.ELEMENT_NODE) return void (shown.nodeValue = fresh.nodeValue);
  for (const name of shown.getAttributeNames()) if (!fresh.hasAttribute(name) && name !== "open") shown.removeAttribute(name);
  for (const {name, value} of fresh.attributes) if (shown.getAttribute(name) !== value) shown.setAttribute(name, value);
  patchChildren(shown, fresh);
}

// A child with an id is matched by it, so that one which comes or goes does not shift its neighbours.
function patchChildren(shown, fresh) {
  let at = shown.firstChild;
  for (const child of [...fresh.childNodes]) {
    let match = at;
    while (child.id && match && match.id !== child.id) match = match.nextSibling;
    if (!match || match.id !== child.id && (match.id || child.id)) {
      shown.insertBefore(child, at);
      continue;
    }
    while (at !== match) at = drop(at);
    at = match.nextSibling;
    patch(match, child);
  }
  while (at) at = drop(at);
}

function drop(node) {
  const next = node.nextSibling;
  node.remove();
  return next;
}

async function refresh() {
  const began = Date.now();
  try {
    if (document.hidden) return;
    const response = await fetch(location.origin + location.pathname + location.search, {headers: {Accept: "text/html"}, signal: AbortSignal.timeout(giveUpAfterMs)});
    const fresh = new DOMParser().parseFromString(await response.text(), "text/html").querySelector("main");
    // A page that says a server is down has no menu, so its end takes a reload.
    if (response.redirected || main.dataset.status >= 500 && response.status < 500) return location.reload();
    patchChildren(main, fresh);
    lastAnswer = Date.now();
    failed = false;
  } catch {
    failed = true;
  } finally {
    showAge();
    setTimeout(refresh, Math.max(0, everyMs - (Date.now() - began)));
  }
}

function showAge() {
  const age = Date.now() - lastAnswer;
  const stale = failed || age > staleAfterMs;
  const text = stale ? `Ops is not answering. What is shown is ${Math.round(age / 1000)} s old.` : "live";
  document.body.classList.toggle("stale", stale);
  if (label.textContent !== text) label.textContent = text;
}

if (label) {
  showAge();
  setInterval(showAge, 500);
  setTimeout(refresh, everyMs);
}
