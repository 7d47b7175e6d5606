// Telling people what happened: on the screen, and through a screen reader.

const notice = /** @type {HTMLElement} */ (document.getElementById("notice"));
let fading = 0;

/** @param {string | null | undefined} text */
export function announce(text) {
  if (text) document.getElementById("announcer")?.replaceChildren(text);
}

/** Shows a notice. A failure stays until it is dismissed. @param {string} text */
export function notify(text, failed = false) {
  notice.querySelector("p")?.replaceChildren(text);
  notice.classList.toggle("failed", failed);
  notice.hidden = false;
  announce(text);
  clearTimeout(fading);
  if (!failed) fading = setTimeout(dismiss, 6000);
}

/** Says that the session has ended, with a way to sign in that leaves this page as it is. */
export function askToSignIn() {
  notify("Your session has ended, and what you typed is not sent yet. ", true);
  const link = Object.assign(document.createElement("a"), { href: "/sign-in", target: "_blank", textContent: "Sign in, in a new tab" });
  notice.querySelector("p")?.append(link, ", and then send it.");
}

export function dismiss() {
  notice.hidden = true;
}

/** Returns what the body of an error says to fix. @param {string} body @returns {string} */
export function detailOf(body) {
  try {
    return JSON.parse(body).detail;
  } catch {
    return "Newslett is not answering. Check your connection, and try again.";
  }
}

notice.querySelector("button")?.addEventListener("click", dismiss);
if (!notice.hidden) notify(notice.querySelector("p")?.textContent ?? "", notice.classList.contains("failed"));
