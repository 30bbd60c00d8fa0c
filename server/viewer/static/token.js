// The bearer token lives as long as its tab. A new tab asks the open ones for it.

import { href, route } from "./route.js";

const NAME = "tallybook-token";
const tabs = new BroadcastChannel(NAME);

export const token = () => sessionStorage.getItem(NAME) ?? "";
export const keepToken = (value) => sessionStorage.setItem(NAME, value);

let offered = null;

tabs.addEventListener("message", ({ data }) => {
  if (data === null && token()) tabs.postMessage(token());
  else offered = data;
});

/** After a restart, a tab opened at the new address has the new token. `test` rejects a wrong one. */
export async function offeredToken(test) {
  const given = offered;
  offered = null;
  const isRight = Boolean(given && (await test(given).catch(() => false)));
  if (isRight) keepToken(given);
  return isRight;
}

/** Move the token out of the address, so that the address can be shared. */
export function takeTokenFromAddress() {
  const given = route().params.token;
  if (!given) return false;
  keepToken(given);
  tabs.postMessage(given);
  history.replaceState(null, "", href({ token: null }));
  return true;
}

export function askOtherTabs() {
  return new Promise((resolve) => {
    setTimeout(resolve, 300);
    tabs.addEventListener("message", ({ data }) => {
      if (data && !token()) resolve(keepToken(data));
    });
    tabs.postMessage(null);
  });
}
