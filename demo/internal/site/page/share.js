// The room's code in the footer, and its links.
import { linkTo } from "./address.js";
import { find } from "./dom.js";

const links = { room: find("#invite", HTMLAnchorElement), watch: find("#spectate", HTMLAnchorElement) };

/** @param {Room} room */
export function showRoomLinks({ game, code, address }) {
  find("#room", HTMLElement).textContent = code;
  links.room.href = linkTo({ game, code });
  links.watch.href = linkTo({ game, code, watch: true });
  // The inspector is the room's own node's, and knows the room by the name that room/inspect.go gives it.
  const inspector = address.api ? `${address.api}/debug/oyako/` : "debug/oyako/";
  find("#share .inspector", HTMLAnchorElement).href = `${inspector}#${new URLSearchParams({ room: `${game} ${code}` })}`;
}

for (const link of Object.values(links)) {
  const label = link.textContent;
  link.addEventListener("click", async (e) => {
    e.preventDefault();
    try {
      await navigator.clipboard.writeText(link.href);
      link.textContent = "copied";
      setTimeout(() => (link.textContent = label), 1500);
    } catch {
      prompt("Copy this link:", link.href); // a page on plain http has no clipboard
    }
  });
}
