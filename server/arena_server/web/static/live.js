// Keeps the page current: asks for it again, and changes only what differs, so that the reader's
// scrolling, focus and selection stay. An unchanged page costs the server a 304.

const PAUSE_MS = 2000;
const PATIENCE_MS = 20000;

const button = document.getElementById("live");
const calm = matchMedia("(prefers-reduced-motion: reduce)");
const parts = document.querySelectorAll("[data-live]");
let tag = "";
let ended = false;

function show(state) {
  button.textContent = button.dataset.state = state;
}

const paused = () => button.dataset.state === "Paused";
const keyOf = (node) => node.dataset?.key;

function patch(old, fresh) {
  if (old.isEqualNode(fresh)) return;
  if (old.nodeName !== fresh.nodeName || old.nodeType !== Node.ELEMENT_NODE) {
    old.replaceWith(fresh);
    return;
  }
  for (const name of old.getAttributeNames()) {
    if (!fresh.hasAttribute(name)) old.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) {
    if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  }
  const keyed = new Map([...old.children].filter(keyOf).map((row) => [keyOf(row), row]));
  const wanted = [...fresh.childNodes];
  wanted.forEach((child, index) => {
    const here = old.childNodes[index];
    const match = keyOf(child) ? keyed.get(keyOf(child)) : here && !keyOf(here) && here;
    if (match !== here || !here) old.insertBefore(match || child, here ?? null);
    if (match) patch(match, child);
  });
  while (old.childNodes.length > wanted.length) old.lastChild.remove();
}

function update(page) {
  const focused = document.activeElement;
  const tops = [...document.querySelectorAll("[data-key]")].map((row) => [row, row.offsetTop]);
  for (const part of parts) patch(part, page.getElementById(part.id));
  document.title = page.title;
  // A row that has moved has lost the focus.
  if (focused !== document.activeElement) focused.focus({ preventScroll: true });
  if (calm.matches) return;
  for (const [row, shift] of tops.map(([row, top]) => [row, top - row.offsetTop])) {
    if (shift) row.animate({ translate: [`0 ${shift}px`, "0 0"] }, { duration: 600, easing: "ease" });
  }
}

async function refresh() {
  // The tag is kept here, because the browser may not keep a private page.
  const response = await fetch(location.href, {
    cache: "no-store",
    headers: tag ? { "If-None-Match": tag } : {},
    signal: AbortSignal.timeout(PATIENCE_MS),
  });
  if (response.status === 304 || paused()) return;
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  if (!page.getElementById("masthead")) throw new Error("This is not the arena's answer.");
  if (response.status === 401) return location.reload();
  // An entry that has left the standings is a 404, whose page says so. It may yet come back.
  if (!response.ok && response.status !== 404) throw new Error(response.statusText);
  update(page);
  tag = response.headers.get("ETag") ?? "";
  // The page of a closed contest has no live parts.
  ended = response.ok && !page.querySelector("[data-live]");
}

button.addEventListener("click", () => show(paused() ? "Live" : "Paused"));
button.hidden = false;
show("Live");

while (!ended) {
  await new Promise((resolve) => setTimeout(resolve, PAUSE_MS));
  if (paused() || document.hidden) continue;
  const state = await refresh().then(() => "Live", () => "Offline");
  if (!paused()) show(state);
}
button.hidden = true;
