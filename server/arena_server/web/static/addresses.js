// Puts into the lines to paste the address that this browser used. Behind a proxy, the server
// knows neither that host, nor its scheme, nor its prefix.

for (const span of document.querySelectorAll("[data-address]")) {
  span.textContent = new URL(span.dataset.address, location.href);
}
for (const span of document.querySelectorAll("[data-port]")) {
  span.textContent = `${location.hostname}:${span.dataset.port}`;
}
