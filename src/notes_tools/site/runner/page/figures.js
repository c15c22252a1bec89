// Figures and explorers that Python has drawn in the page. They use the built ones' classes.
import { element } from "./dom.js";
import { inline, replaceTypeset } from "./maths.js";

let controlsMade = 0;

function picture({ png, alt, width, height }) {
  const image = element("img", { src: `data:image/png;base64,${png}`, alt, className: "dark-light" });
  const box = element("div", { className: "picture" }, image);
  Object.assign(box.style, { maxWidth: `${width}px`, aspectRatio: `${width}/${height}` });
  return box;
}

/** Links to the built figure still arrive, and its number stays. */
function numbered(figure, built) {
  if (built?.id) figure.id = built.id;
  const number = built?.querySelector(".figure-number");
  if (number) figure.querySelector("figcaption").prepend(number.cloneNode(true), " ");
  return Boolean(number);
}

export function still(display, built) {
  const caption = element("figcaption", {}, ...inline(display.caption));
  const figure = element("figure", { className: "still" }, picture(display.picture), caption);
  numbered(figure, built);
  return figure;
}

function control({ slider, label, names }, start) {
  const id = `live-control-${controlsMade++}`;
  const title = element("span", { id, className: "control-label" }, ...inline(label));
  const box = element("div", { className: "control" }, title);
  if (slider) {
    const input = element("input", { type: "range", min: 0, max: names.length - 1, value: start });
    const reading = element("span", { className: "reading" });
    input.setAttribute("aria-labelledby", id);
    input.oninput = () => {
      const name = names[input.value];
      replaceTypeset(reading, ...inline(name));
      input.setAttribute("aria-valuetext", name.map(([, content]) => content).join(""));
    };
    input.oninput();
    box.append(input, reading);
  } else {
    box.setAttribute("role", "radiogroup");
    box.setAttribute("aria-labelledby", id);
    names.forEach((name, value) => {
      const input = element("input", { type: "radio", name: id, value, checked: value === start });
      box.append(element("label", {}, input, element("span", {}, ...inline(name))));
    });
  }
  return box;
}

/** `draw(position)` resolves to Python's reply, or to nothing if it was stopped. */
export function explorer(display, built, draw) {
  const controls = display.controls.map((described) => control(described, described.start));
  const panel = element("div", { className: "controls" }, ...controls);
  const frame = element("div", { className: "frame" });
  const frames = element("div", { className: "frames", ariaLive: "polite" }, frame);
  const caption = element("figcaption", {}, ...inline(display.caption));
  const figure = element("figure", { className: "explorer" }, caption, panel, frames);
  if (!numbered(figure, built)) caption.prepend(element("strong", {}, "Explore. "));

  const show = (drawn) => {
    const sentence = element("p", {}, ...inline(drawn.sentence));
    replaceTypeset(frame, drawn.picture ? picture(drawn.picture) : "", sentence);
  };
  const position = () =>
    controls.map((box) => Number(box.querySelector("[type=range], :checked").value));

  // While one frame is drawn the slider may pass many. Only the last of them is drawn next.
  panel.oninput = async () => {
    if (frames.ariaBusy === "true") return;
    frames.ariaBusy = "true";
    let asked, reply;
    do {
      asked = position();
      reply = await draw(asked);
      if (reply?.value) show(reply.value);
      else {
        const said = reply?.error ?? "Stopped before this frame was drawn.";
        frame.replaceChildren(element("pre", { className: "run-text error" }, said));
      }
    } while (reply && String(asked) !== String(position()));
    frames.ariaBusy = "false";
  };
  show(display);
  return figure;
}
