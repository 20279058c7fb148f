"use strict";
// What both pages share: the token, and requests that carry it.

const byId = (id) => document.getElementById(id);
let token = "";

function element(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children);
  return node;
}

async function request(path, body) {
  const headers = token ? { Authorization: `Bearer ${token}` } : {};
  const reply = await fetch(path, { method: body ? "POST" : "GET", body, headers }).catch(() => {
    throw new Error("the server did not answer. Check that it is still running");
  });
  if (reply.status === 401) byId("sign-in").hidden = false;
  if (!reply.ok) throw new Error((await reply.json()).error);
  return reply;
}

function takeTokenFromLink() {
  const given = new URLSearchParams(location.hash.slice(1)).get("token");
  if (!given) return;
  token = given;
  history.replaceState(null, "", location.pathname);  // So that no bookmark or copied address has it.
}

// Calls `start` now, and again whenever a token is given. `firstControl` then takes the keyboard.
function startWithToken(start, firstControl) {
  const attempt = async () => {
    takeTokenFromLink();
    try {
      await start();
      byId("sign-in").hidden = true;
    } catch (error) {
      const needsToken = !token && !byId("sign-in").hidden;
      byId("status").textContent = needsToken ? "This server needs a token." : `Error: ${error.message}.`;
    }
  };
  byId("sign-in").addEventListener("submit", (event) => {
    event.preventDefault();
    token = byId("token").value.trim();
    attempt().then(() => byId(firstControl).focus());
  });
  window.addEventListener("hashchange", attempt);
  attempt();
}
