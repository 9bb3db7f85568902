// The room's code in the footer, and its links.
import { find } from "./dom.js";
import { linkTo } from "./lobby.js";

const links = { room: find("#invite", HTMLAnchorElement), watch: find("#spectate", HTMLAnchorElement) };

/** @param {Room} room */
export function showRoomLinks(room) {
  find("#room", HTMLElement).textContent = room.code;
  links.room.href = linkTo(room, "room");
  links.watch.href = linkTo(room, "watch");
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
