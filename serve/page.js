"use strict";
// Names of files and classes only ever become text nodes, never markup.

const FLAGS = {
  "unfamiliar": "This image is unlike the labelled ones, so the guarantee may not hold for it.",
  "empty": "No label fits this image well.",
  "never-empty": "No label fits this image well.",
  "incomplete": "Some of these images gave nothing to judge, so the answer is from the others.",
  "returning": "This patient is among the labelled ones, and the guarantee is only for new patients.",
  "small-bag": "There are fewer images than nearly every labelled case had, so the guarantee may not hold.",
  "new-source": "The predictor was not calibrated on this source, so there is no guarantee.",
};

const supportPictures = new Map();
let about = null;
let queue = Promise.resolve();

function formOf(files) {
  const form = new FormData();
  for (const file of files) form.append("image", file, file.name);
  return form;
}

function picture(description, jpeg) {
  const image = element("img");
  image.alt = description;
  jpeg.then((blob) => {
    image.onload = () => URL.revokeObjectURL(image.src);
    image.src = URL.createObjectURL(blob);
  }, () => image.remove());
  return image;
}

function similarFigure({ id, row, similarity }) {
  const caption = element("figcaption", "", element("b", "", similarity.toFixed(2)), ` ${id}`);
  if (!about.has_pictures) return element("figure", "", caption);
  if (!supportPictures.has(row)) {
    supportPictures.set(row, request(`support/${row}`).then((reply) => reply.blob()));
  }
  const image = picture("A similar labelled image", supportPictures.get(row));
  return element("figure", "", image, caption);
}

function answerParts(row) {
  const review = row.decision === "review";
  const labels = row.set.map((label) => {
    const similar = (row.similar ?? []).filter((one) => one.label === label).map(similarFigure);
    const present = row.present?.includes(label) ? " (present)" : "";
    const name = element("span", "label", label + present);
    return element("li", "", name, element("div", "similar", ...similar));
  });
  const beside = row.similar ? ", each with the most similar labelled images" : "";
  const kind = about.findings ? "Findings" : "Labels";
  return [
    element("p", review ? "decision review" : "decision", review ? "Needs review" : row.decision),
    ...row.flags.map((flag) => element("p", "flag", FLAGS[flag] ?? flag)),
    element("p", "", labels.length ? `${kind} that cannot be ruled out${beside}:` : "All are ruled out."),
    element("ul", "set", ...labels),
  ];
}

async function answer(files) {
  const name = files.map((file) => file.name).join(", ");
  const form = formOf(files);
  if (about.sources.length) form.append("source", byId("source").value);
  if (about.per) form.append("group", `${files[0].name} at ${new Date().toISOString()}`);
  const preview = element("div", "preview");
  let parts;
  try {
    parts = answerParts((await (await request("predict", form)).json()).rows[0]);
    const jpeg = request("preview", formOf(files.slice(0, 1))).then((reply) => reply.blob());
    preview.append(picture(files[0].name, jpeg));
  } catch (error) {
    parts = [element("p", "flag", `There is no answer: ${error.message}.`)];
  }
  const text = element("div", "", element("h3", "", name), ...parts);
  byId("answers").prepend(element("li", "answer", preview, text));
  return `${name}: ${parts[0].textContent}`;
}

function ask(list) {
  // One request for each image, so that a file that cannot be read does not stop the others.
  const cases = about.per ? [[...list]] : [...list].map((file) => [file]);
  queue = queue.then(async () => {
    for (const [index, files] of cases.entries()) {
      byId("status").textContent = `Working on ${index + 1} of ${cases.length}.`;
      const last = await answer(files);
      byId("status").textContent = cases.length > 1 ? `All ${cases.length} are done.` : last;
    }
  });
}

async function start() {
  about = await (await request("about")).json();
  byId("about").hidden = false;
  byId("ask").hidden = !about.takes_images;
  byId("status").textContent = about.takes_images
    ? ""
    : `This predictor takes no images. Programs can send its ${about.content} to /predict.`;
  byId("guarantee").textContent = [about.guarantee, ...about.costs].join(" ");
  byId("limits").textContent = about.limits.join(" ");
  byId("cautions").replaceChildren(...about.cautions.map((text) => element("li", "", text)));
  byId("source-line").hidden = about.sources.length < 2;
  // No source is chosen for the user, since a wrong one would void the guarantee unseen.
  const sources = about.sources.length < 2 ? about.sources : ["", ...about.sources];
  byId("source").replaceChildren(...sources.map((name) => new Option(name || "(choose)", name)));
  byId("keeping").textContent = about.logs
    ? "The server keeps no images. It logs each file's name, any patient id, and the answer."
    : "The server keeps no images.";
  if (about.per) {
    const unit = about.per === "group" ? "patient" : about.per;
    byId("invitation").textContent = `Drop all the images of one ${unit} here, or choose them.`;
  }
}

byId("files").addEventListener("change", ({ target }) => {
  if (target.files.length) ask(target.files);
  target.value = "";
});
for (const type of ["dragover", "dragleave", "drop"]) {
  document.addEventListener(type, (event) => {
    event.preventDefault();
    byId("drop").classList.toggle("over", type === "dragover");
    const files = event.dataTransfer.files;
    if (type === "drop" && about?.takes_images && files.length) ask(files);
  });
}
startWithToken(start, "files");
