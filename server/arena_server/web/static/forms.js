// What the forms share: calling the server, and putting its refusals into the page's own terms.

const STAMP = /\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ/g;
const FLAGS = / \(--[^)]*\)/g;

export const byId = (id) => document.getElementById(id);

export const localTime = (stamp) =>
  new Date(stamp).toLocaleString([], { dateStyle: "medium", timeStyle: "long" });

// The server's messages also serve the command line, whose flags are fields here.
export function sentence(message) {
  const plain = message.replace(FLAGS, "").replace(STAMP, localTime).replace(/\.$/, "");
  return `${plain[0].toUpperCase()}${plain.slice(1)}.`;
}

export class Unreachable extends Error {}
export class Unauthorised extends Error {}

export async function call(path, options) {
  let response, answer;
  try {
    response = await fetch(path, options);
    answer = await response.json();
  } catch {
    throw new Unreachable("The server did not answer. Try again.");
  }
  if (response.ok) return answer;
  throw new (response.status === 401 ? Unauthorised : Error)(answer.error);
}

// The token stays in its field, and travels only as a header.
export async function callWithToken(path, options) {
  const token = byId("token").value.trim();
  if (!token) throw new Unauthorised("Enter the token that the host gave you.");
  const headers = { Authorization: `Bearer ${encodeURIComponent(token)}` };
  return call(path, { headers, ...options });
}

export function showRefusal(error) {
  byId("refusal").textContent = sentence(error.message);
  byId("refusal").hidden = false;
}

if (byId("exposed")) byId("exposed").hidden = isSecureContext;
