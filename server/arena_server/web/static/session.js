// Signing in to private standings, and out of them.

import { byId, call, callWithToken, showRefusal } from "./forms.js";

const reload = () => location.reload();

byId("sign-in")?.addEventListener("submit", (event) => {
  event.preventDefault();
  callWithToken("session", { method: "POST" }).then(reload, showRefusal);
});

byId("sign-out")?.addEventListener("click", ({ target }) => {
  const failed = () => (target.textContent = "Still signed in. Try again");
  call("session", { method: "DELETE" }).then(reload, failed);
});

// The Back button can bring a page out of memory after its reader has signed out.
addEventListener("pageshow", ({ persisted }) => persisted && reload());
