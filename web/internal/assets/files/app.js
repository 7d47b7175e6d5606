// What links, forms and htmx cannot do alone. Attributes in the templates ask for each behaviour.
import { announce, askToSignIn, detailOf, dismiss, notify } from "./notice.js";
import "./live.js";
import "./upload.js";

/**
 * Handles an event for each element that matches, now or later.
 * @template {keyof DocumentEventMap} Type
 * @param {Type} type
 * @param {string} selector
 * @param {(element: HTMLElement, event: DocumentEventMap[Type]) => void} handle
 */
function on(type, selector, handle) {
  const listener = (/** @type {DocumentEventMap[Type]} */ event) => {
    const element = event.target instanceof Element && event.target.closest(selector);
    if (element instanceof HTMLElement) handle(element, event);
  };
  document.addEventListener(type, listener, true);
}

const clock = new Intl.DateTimeFormat("en-GB", { dateStyle: "medium", timeStyle: "short" });

/** Fills in what only the browser knows. @param {ParentNode} root */
function localise(root) {
  for (const time of root.querySelectorAll("time")) {
    time.title = clock.format(new Date(time.dateTime));
    if ("clock" in time.dataset) time.textContent = time.title;
  }
  for (const field of root.querySelectorAll("[data-zone]")) {
    if (!field.getAttribute("value")) field.setAttribute("value", clock.resolvedOptions().timeZone);
  }
  root.querySelector("#zones")?.replaceChildren(...Intl.supportedValuesOf("timeZone").map((zone) => new Option(zone)));
}
localise(document);
for (const tab of document.querySelectorAll(".tabs [aria-current]")) tab.parentElement?.scrollTo(tab.getBoundingClientRect().x - 100, 0);
on("live-added", "*", (added) => {
  localise(added);
  htmx.process(added);
});
on("htmx:afterSwap", "*", (swapped, { detail }) => {
  localise(swapped);
  // A control that replaced itself hands the keyboard on to what took its place.
  if (document.activeElement === document.body && ["click", "submit"].includes(detail.requestConfig.triggeringEvent?.type ?? "")) {
    /** @type {HTMLElement | null} */ (swapped.querySelector("a, button"))?.focus({ preventScroll: true });
  }
  announce(swapped.querySelector("[data-announce]")?.textContent);
});

// What somebody asked for says if it failed, until something else that they ask for works.
on("htmx:afterRequest", "*", (_, { detail: { xhr, successful, requestConfig } }) => {
  if (requestConfig.headers["X-Background"]) return;
  if (xhr.status >= 400) notify(detailOf(xhr.responseText), true);
  else if (successful && document.querySelector(".notice.failed") && requestConfig.triggeringEvent) dismiss();
});
// Going to the sign-in page would lose what is being sent, and whatever has been typed.
on("htmx:beforeOnLoad", "*", (_, event) => {
  const { xhr, requestConfig } = event.detail;
  if (!xhr.getResponseHeader("HX-Redirect")?.startsWith("/sign-in")) return;
  const fields = /** @type {HTMLInputElement[]} */ ([...document.querySelectorAll("form[method=post] :read-write")]);
  const sending = requestConfig.verb === "post" && !requestConfig.headers["X-Background"];
  if (sending || fields.some((field) => field.value !== field.defaultValue)) {
    event.preventDefault();
    askToSignIn();
  }
});
on("htmx:sendError", "*", (_, { detail }) => detail.requestConfig.headers["X-Background"] || notify(detailOf(""), true));
on("htmx:afterRequest", "[data-reset]", (form, { detail }) => {
  // Whatever was typed since it was sent stays.
  for (const field of form.querySelectorAll("input, textarea")) {
    const { name, value, type } = /** @type {HTMLInputElement} */ (field);
    const sent = String(detail.requestConfig.formData.get(name));
    if (detail.successful && type !== "hidden" && value.startsWith(sent)) Object.assign(field, { value: value.slice(sent.length) });
  }
});
// The side of the chat refreshes itself. Replacing what has not changed would
// close an open sheet, and swallow a click that is half made.
let lastSide = "";
on("htmx:beforeSwap", "#chat-side", (_, event) => {
  if (event.detail.xhr.responseText === lastSide) event.preventDefault();
  lastSide = event.detail.xhr.responseText;
});
on("htmx:oobBeforeSwap", "*", (old, event) => event.detail.fragment.innerHTML === old.innerHTML && event.preventDefault());

// A list that narrows as one types keeps its address current. Only the first
// change after a pause makes a step in the history, so Back undoes a whole search.
let lastTyped = Number.NEGATIVE_INFINITY;
let shown = location.search;
on("htmx:afterRequest", "[data-address]", (form, { detail }) => {
  if (!detail.successful) return;
  const address = new URL(detail.xhr.responseURL);
  address.search = `${new URLSearchParams([...address.searchParams].filter(([, value]) => value))}`;
  history[performance.now() - lastTyped > 5000 ? "pushState" : "replaceState"](null, "", address);
  [lastTyped, shown] = [performance.now(), location.search];
  document.title = `${[address.searchParams.get("q"), form.dataset.address].filter(Boolean).join(" – ")} · Newslett`;
});
addEventListener("popstate", () => location.search !== shown && location.reload());

on("submit", "form", (form, event) => {
  const question = event.submitter?.dataset.confirm ?? form.querySelector("option[data-confirm]:checked")?.getAttribute("data-confirm");
  if (form.ariaBusy || (question && !confirm(question))) {
    event.preventDefault();
    event.stopPropagation();
  } else if (!form.hasAttribute("hx-post") && (event.submitter?.getAttribute("formmethod") ?? form.getAttribute("method")) === "post") {
    for (const busy of [form, event.submitter]) busy?.setAttribute("aria-busy", "true");
  }
});
addEventListener("pageshow", () => {
  for (const busy of document.querySelectorAll("[aria-busy]")) busy.removeAttribute("aria-busy");
});

on("click", "[data-copy]", async ({ dataset: { copy = "" } }) => {
  try {
    await navigator.clipboard.writeText(copy);
    notify("Copied.");
  } catch {
    prompt("Copy this:", copy); // the clipboard is closed to pages on plain HTTP
  }
});

on("change", ".bulk", (form, { target }) => {
  const boxes = /** @type {HTMLInputElement[]} */ ([...form.querySelectorAll("tbody input")]);
  if (target instanceof HTMLInputElement && "tickAll" in target.dataset) {
    for (const box of boxes) box.checked = target.checked;
  }
  form.querySelector("[data-ticked]")?.replaceChildren(`${boxes.filter((box) => box.checked).length} ticked`);
});

on("keydown", "[data-arrows]", (list, event) => {
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  const stops = /** @type {HTMLElement[]} */ ([...list.querySelectorAll("input, a")]);
  if (step) {
    event.preventDefault();
    stops[stops.findIndex((stop) => stop.matches(":focus")) + step]?.focus();
  } else if (event.key === "Escape") {
    list.querySelector(".dropdown")?.remove();
    stops[0]?.focus();
  }
});

on("keydown", "*", (focused, event) => {
  if (event.key !== "/" || event.ctrlKey || event.metaKey || focused.matches("input, textarea, select")) return;
  event.preventDefault();
  const field = document.querySelector("input[data-slash]");
  if (field instanceof HTMLInputElement && field.checkVisibility()) field.focus();
  else location.assign("/search");
});
