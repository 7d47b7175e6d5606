import { announce } from "./notice.js";

/** The most items that wait, or that a list which grows at its top keeps. */
const limit = 200;

/**
 * <live-list src mode> takes items, drawn by the server, from a WebSocket, and
 * puts them in its [data-items]. The mode is prepend, append, replace, or hold,
 * which only names them until asked if there is a story that they would move.
 */
class LiveList extends HTMLElement {
  /** @type {WebSocket | undefined} */
  #socket;
  /** @type {Element[]} */
  #held = [];
  #since = "";
  #failures = 0;
  #retry = 0;
  #listening = new AbortController();

  connectedCallback() {
    const options = { signal: this.#listening.signal };
    addEventListener("pagehide", () => this.#close(), options);
    addEventListener("pageshow", (event) => event.persisted && this.#open(), options);
    document.addEventListener("visibilitychange", () => this.#seen(), options);
    this.#part("reveal")?.addEventListener("click", () => this.#reveal());
    this.#part("scrolls")?.scrollTo(0, 1e9);
    this.#open();
  }

  disconnectedCallback() {
    this.#listening.abort();
    this.#close();
  }

  /** @param {string} name @returns {HTMLElement | null} */
  #part(name) {
    return this.querySelector(`[data-${name}]`);
  }

  /** @param {"healthy" | "waiting" | "failing"} state @param {string} text */
  #say(state, text) {
    this.#part("state")?.setAttribute("class", `state ${state}`);
    this.#part("state")?.replaceChildren(text);
  }

  #open() {
    this.#close();
    const address = new URL(this.getAttribute("src") ?? "", location.href.replace("http", "ws"));
    if (this.#since) address.searchParams.set("since", this.#since);
    this.#socket = new WebSocket(address);
    this.#socket.onmessage = (event) => this.#receive(JSON.parse(event.data));
    this.#socket.onclose = () => {
      this.#say("waiting", "reconnecting");
      this.#retry = setTimeout(() => this.#open(), Math.min(30_000, 500 * 2 ** this.#failures++));
    };
  }

  #close() {
    const socket = this.#socket;
    clearTimeout(this.#retry);
    if (!socket) return;
    socket.onmessage = socket.onclose = null;
    // Closing one that is still connecting would be reported as an error.
    if (socket.readyState === WebSocket.CONNECTING) socket.onopen = () => socket.close();
    else socket.close();
  }

  /** @param {{since?: string, html?: string, changed?: boolean, ended?: string}} frame */
  #receive(frame) {
    if (frame.since) {
      [this.#since, this.#failures] = [frame.since, 0];
      this.#say("healthy", "live");
      this.#seen();
    }
    if (frame.html) this.#add(frame.html);
    if (frame.changed) this.#tell("live-changed");
    if (frame.ended) {
      this.#close();
      this.#say("failing", frame.ended);
      // Whoever comes back to this tab may have signed in again in another.
      addEventListener("focus", () => this.#open(), { once: true, signal: this.#listening.signal });
    }
  }

  /** @param {string} type */
  #tell(type) {
    this.dispatchEvent(new Event(type, { bubbles: true }));
  }

  #seen() {
    if (!document.hidden) this.#tell("live-seen");
  }

  /** @param {string} html */
  #add(html) {
    const item = document.createRange().createContextualFragment(html).firstElementChild;
    const [items, pane, mode] = [this.#part("items"), this.#part("scrolls"), this.getAttribute("mode")];
    if (!item || !items) return;
    if (mode === "hold" && document.querySelector(".story")) {
      this.#hold(item);
    } else if (mode === "replace") {
      items.replaceChildren(item);
    } else if (mode !== "append") {
      items.prepend(item);
      items.children[limit]?.remove();
    } else {
      const atEnd = pane && pane.scrollHeight - pane.scrollTop - pane.clientHeight < 40;
      items.append(item);
      if (atEnd || item.matches(".mine")) pane?.scrollTo(0, pane.scrollHeight);
    }
    item.dispatchEvent(new Event("live-added", { bubbles: true }));
  }

  /** @param {Element} item */
  #hold(item) {
    const count = this.#held.unshift(item);
    this.#part("latest")?.replaceChildren(item.querySelector("h3 a")?.cloneNode(true) ?? "");
    this.#part("reveal")?.replaceChildren(count < limit ? `Show ${count} new` : `${limit}+ new: search again`);
    this.#part("reveal")?.removeAttribute("hidden");
    if (count === 1) announce("New matches have arrived.");
    if (count === limit) this.#close();
  }

  #reveal() {
    if (this.#held.length >= limit) return location.reload();
    const items = this.#part("items");
    items?.prepend(...this.#held.splice(0));
    items?.dispatchEvent(new Event("live-added", { bubbles: true }));
    this.#part("latest")?.replaceChildren("You are up to date.");
    this.#part("reveal")?.setAttribute("hidden", "");
    /** @type {HTMLElement | null | undefined} */ (items?.querySelector("h3 a"))?.focus();
  }
}

customElements.define("live-list", LiveList);
