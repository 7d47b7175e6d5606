// The friend graph: a drawing, and beside it a list that does the same by keyboard.
import { announce, detailOf, notify } from "./notice.js";

/** @typedef {{userName: string, fullName: string, affiliation: string, picture?: string, canOpen: boolean}} Person */

const container = /** @type {HTMLElement} */ (document.querySelector("[data-graph]"));
const row = /** @type {HTMLTemplateElement} */ (document.getElementById("graph-person"));
const first = container.dataset.graph ?? "";
const padding = 40;
const graph = cytoscape({ container, minZoom: 0.2, maxZoom: 1.5, boxSelectionEnabled: false, autounselectify: true });

/** A canvas knows nothing of the stylesheet, which lends it colours through the container. */
function paint() {
  const { color, backgroundColor, borderColor, accentColor, caretColor, fontFamily } = getComputedStyle(container);
  const label = { label: "data(name)", color, "font-family": fontFamily, "font-size": 12, "text-margin-y": 6 };
  const halo = { "text-outline-color": backgroundColor, "text-outline-width": 2 };
  graph.style([
    { selector: "edge", style: { width: 1.5, "line-color": borderColor } },
    { selector: "node", style: { ...label, ...halo, "text-valign": "bottom", "background-color": caretColor } },
    { selector: ".closed", style: { "background-color": backgroundColor, "border-width": 3, "border-color": accentColor } },
    { selector: ".open", style: { "background-color": accentColor } },
    { selector: ".first", style: { width: 44, height: 44, "font-weight": "bold" } },
    { selector: "[picture]", style: { "background-image": "data(picture)", "background-fit": "cover" } },
  ]);
}

/** @param {Person} person @param {cytoscape.Position} near */
function add(person, near) {
  const known = graph.$id(person.userName);
  if (known.nonempty()) return known;

  const item = /** @type {HTMLElement} */ (row.content.firstElementChild?.cloneNode(true));
  const button = item.querySelector("button");
  item.querySelector("a")?.setAttribute("href", `/people/${person.userName}`);
  item.querySelector("b")?.append(person.fullName);
  item.querySelector("small")?.append(person.affiliation);
  button?.setAttribute("aria-label", `Expand ${person.fullName}`);
  button?.addEventListener("click", () => open(person.userName));
  if (!person.canOpen) button?.remove();
  document.getElementById("graph-people")?.append(item);

  const angle = graph.nodes().length * 2.4; // which spreads any number of them evenly
  return graph.add({
    data: { id: person.userName, name: person.fullName, picture: person.picture, button },
    position: { x: near.x + 80 * Math.cos(angle), y: near.y + 80 * Math.sin(angle) },
    classes: person.canOpen ? "closed" : "",
  });
}

/** Adds the friends of somebody in the graph or, with no name, starts it. @param {string} name */
async function open(name) {
  const response = await fetch(`/newslett/api/people/${first}/graph${name && `?open=${name}`}`).catch(() => undefined);
  if (!response?.ok) return notify(detailOf((await response?.text()) ?? ""), true);
  /** @type {{person: Person, friends: Person[]}} */
  const { person, friends } = await response.json();

  const [before, node] = [graph.nodes().length || 1, add(person, { x: 0, y: 0 })];
  node.classes(node.id() === first ? "open first" : "open");
  Object.assign(node.data("button") ?? {}, { textContent: "Expanded", ariaLabel: null, ariaDisabled: "true" });
  graph.batch(() => {
    for (const friend of friends) {
      add(friend, node.position());
      const id = [person.userName, friend.userName].sort().join(" ");
      if (graph.$id(id).empty()) graph.add({ data: { id, source: person.userName, target: friend.userName } });
    }
  });
  const added = graph.nodes().length - before;
  if (name && !added) notify(`${person.fullName} adds nobody new.`);
  else announce(`${added} added to the graph.`);
  // Forces take time in the square of the nodes; rings do not.
  const fit = { padding, nodeDimensionsIncludeLabels: true, animate: false };
  if (graph.nodes().length < 200) graph.layout({ name: "cose", ...fit, idealEdgeLength: () => 90, nodeRepulsion: () => 40_000 }).run();
  else graph.layout({ name: "concentric", ...fit }).run();
}

new ResizeObserver(() => graph.resize().fit(undefined, padding)).observe(container);
graph.on("tap", ".closed", (event) => open(event.target.id()));
graph.on("mouseover mouseout", ".closed", (event) => container.classList.toggle("pointing", event.type === "mouseover"));
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", paint);
paint();
open("");
