import { card, count, el, empty, link, pager, pageState, table } from "./dom.js";

/** @param {Entity["Components"][0]} component */
function componentValues({ Name, Authority, Fields }) {
  const rows = (Fields ?? []).flatMap(([field, value]) => [el("dt", field.slice(Name.length).replace(/^\./, "") || "value"), el("dd", value)]);
  return el("div", el("h4", Name, el(`span.chip.${Authority}`, Authority)), el("dl", ...rows));
}

/** @param {Entity} e */
function entityRows(e) {
  const open = pageState().get("open") === String(e.ID);
  const row = el(open ? "tr.open" : "tr",
    el("td.code", link({ open: open ? "" : e.ID }, `${open ? "▾" : "▸"} ${e.ID}`)), el("td", e.Kind || "–"),
    el("td.name", e.Owner ? `${e.OwnerName || "peer"} #${e.Owner}` : "server"),
    el("td", ...e.Components.map((c) => el(`span.chip.${c.Authority}`, c.Name))));
  if (!open) return [row];
  const cell = el("td", el("div.values", ...e.Components.map(componentValues)));
  cell.setAttribute("colspan", "4");
  return [row, el("tr.open", cell)];
}

/** @param {Listing<Entity>} list */
export function entities(list) {
  const legend = el("p.legend", ...["server", "predicted", "client", "simulated", "input"].map((a) => el(`span.chip.${a}`, a)));
  return [card(`Entities (${count(list.Total)})`, "Open one to follow its values.", legend,
    list.Total ? table(["Id", "Kind", "Owner", "Components"], list.Items.flatMap(entityRows)) : empty("No entity matches."), pager(list))];
}
