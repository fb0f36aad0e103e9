// The form that trades the host's code for a token, which only this page ever shows.

import "./addresses.js";
import { byId, call, showRefusal } from "./forms.js";

async function join() {
  const body = JSON.stringify({ code: byId("code").value.trim(), name: byId("name").value });
  const headers = { "Content-Type": "application/json" };
  const { entrant, token } = await call("api/join", { method: "POST", headers, body });
  byId("entrant").textContent = entrant;
  for (const place of document.querySelectorAll("[data-token]")) place.textContent = token;
  byId("joining").remove();
  byId("joined").hidden = false;
  byId("joined").focus();
}

byId("form").addEventListener("submit", async (event) => {
  event.preventDefault();
  // A second click would take a second place.
  const button = byId("join");
  button.disabled = true;
  await join().catch(showRefusal);
  button.disabled = false;
});
