// The strip at the foot of the window: what Python is doing, Stop, the download, and notices.
import { button, element, note } from "./dom.js";

const REMINDER = "Your latest work has not been downloaded.";

export class Dock {
  constructor(session) {
    this.notices = new Map();
    this.status = element("span", { className: "run-status", role: "status" });
    this.detail = element("span", { className: "run-status" }); // too restless to be read aloud
    this.meter = element("progress", { ariaLabel: "Progress", hidden: true });
    this.stop = button("Stop", () => session.stop(), "stop");
    const label = session.page.isProblemSet ? "Download my work" : "Download with my edits";
    this.download = button(label, () => session.download());
    this.reminder = element("span", { className: "run-reminder" }, REMINDER);
    this.stop.hidden = this.reminder.hidden = true;
    const parts = [this.download, this.reminder, this.stop, this.meter, this.status, this.detail];
    this.box = element(
      "div",
      { className: "run-dock d-print-none" },
      element("div", { className: "run-bar" }, ...parts),
    );
    document.querySelector(".bd-article").append(this.box);
  }

  say(text) {
    this.status.textContent = text;
    this.progress({ label: "" });
  }

  progress({ label, done, total }) {
    this.detail.textContent = total ? `${label}: ${Math.floor((100 * done) / total)}%` : label;
    if (total) this.meter.value = done / total;
    else this.meter.removeAttribute("value");
  }

  setBusy(isBusy) {
    this.stop.hidden = this.meter.hidden = !isBusy;
  }

  /** One notice for each topic. With nothing to say, it goes. */
  notify(topic, ...children) {
    const old = this.notices.get(topic);
    const notice = Object.assign(note(...children), { role: "alert" });
    if (old?.isEqualNode(notice)) return;
    old?.remove();
    this.notices.delete(topic);
    if (!children.length) return;
    this.notices.set(topic, notice);
    this.box.prepend(notice);
  }

  tell(topic, text) {
    this.notify(
      topic,
      text,
      button("Close", () => this.notify(topic)),
    );
  }
}
