"use strict";
// Ids and classes only ever become text nodes, never markup.

const CLASS_KEYS = "123456789abcdefghijklmnopqrstvwxy";
const CANNOT_TELL_KEY = "0";
const ZOOMS = [1, 2, 4, 8];
const PICTURES_AHEAD = 3;

let cases = [];
let progress = null;
let cannotTell = "";
let current = 0;
let zoom = 0;
let queue = Promise.resolve();
const classes = []; // A class keeps its place, and so its key.
const changes = [];
const pictures = new Map();

function say(text, isTrouble = false) {
  byId("status").textContent = text;
  byId("status").classList.toggle("trouble", isTrouble);
}

// One after another, so that a key is never taken for another image than its turn's.
function inTurn(action) {
  queue = queue.then(action).catch((error) => say(`Not saved: ${error.message}.`, true));
}

function pictureOf(row) {
  if (!pictures.has(row)) {
    const loading = request(`picture/${row}`).then(async (reply) => URL.createObjectURL(await reply.blob()));
    pictures.set(row, loading.catch(() => void pictures.delete(row)));
  }
  return pictures.get(row);
}

// The other rows that have that label, in the order in which they come after this one.
function rowsAfter(row, label = "") {
  const rows = [...cases.keys()].filter((other) => other !== row && cases[other].label === label);
  return [...rows.filter((other) => other > row), ...rows.filter((other) => other < row)];
}

function classRow(name, key, count, needed) {
  const button = element("button", "", element("kbd", "", key.toUpperCase()), name);
  button.setAttribute("aria-pressed", cases[current].label === name);
  button.addEventListener("click", () => inTurn(() => give(name)));
  const counted = element("td", count < needed ? "short" : "", count);
  return element("tr", "", element("td", "", button), counted, element("td", "", needed));
}

function draw() {
  for (const { name } of progress.classes) if (!classes.includes(name)) classes.push(name);
  const rows = classes.map((name, place) => {
    const known = progress.classes.find((one) => one.name === name);
    return classRow(name, CLASS_KEYS[place] ?? "", known?.patients ?? 0, known?.needed ?? "");
  });
  byId("classes").replaceChildren(...rows, classRow(cannotTell, CANNOT_TELL_KEY, progress.cannot_tell, ""));
  byId("left").textContent = progress.left
    ? `${cases.length - progress.left} of ${cases.length} are labelled`
    : `All ${cases.length} are labelled`;
}

function setZoom(step, x = 0.5, y = 0.5) {
  const frame = byId("frame");
  const factor = ZOOMS[step] / ZOOMS[zoom];
  const left = (frame.scrollLeft + x * frame.clientWidth) * factor;
  const top = (frame.scrollTop + y * frame.clientHeight) * factor;
  zoom = step;
  frame.style.setProperty("--zoom", ZOOMS[zoom]);
  frame.scrollTo(left - frame.clientWidth / 2, top - frame.clientHeight / 2);
}

async function show(row) {
  const address = await pictureOf(row);
  current = row;
  setZoom(0);
  // An image that fails must not leave the last one in view.
  const picture = element("img");
  picture.id = "picture";
  picture.alt = address ? "The image to label" : "This image cannot be read.";
  if (address) picture.src = address;
  byId("picture").replaceWith(picture);
  byId("place").textContent = `Image ${row + 1}: ${cases[row].id}`;
  draw();
  const kept = [row, changes.at(-1)?.row, ...rowsAfter(row).slice(0, PICTURES_AHEAD)];
  for (const [other, loading] of pictures) {
    if (!kept.includes(other) && pictures.delete(other)) loading.then((old) => URL.revokeObjectURL(old));
  }
  kept.slice(2).forEach(pictureOf);
}

async function save(row, label) {
  const body = JSON.stringify({ row, seen: cases[row].label, label });
  progress = await (await request("label", body)).json();
  cases[row].label = progress.label;
  if (progress.saved) return true;
  await show(row);
  const theirs = progress.label ? `labelled this image “${progress.label}”` : "cleared this label";
  say(`Not saved: someone else has ${theirs}. Choose again to replace that, or go on.`, true);
  return false;
}

async function give(label) {
  const change = { row: current, before: cases[current].label };
  if (!(await save(current, label))) return;
  changes.push(change);
  await show(rowsAfter(current)[0] ?? current);
  say(`Saved image ${change.row + 1} as “${cases[change.row].label}”.`);
}

async function undo() {
  const change = changes.at(-1);
  if (!change) return say("There is nothing to undo.");
  const isSaved = await save(change.row, change.before);
  changes.pop();
  if (!isSaved) return;
  await show(change.row);
  say(`Took back the label of image ${change.row + 1}.`);
}

const step = (by) => show((current + by + cases.length) % cases.length);
const TOOLS = {
  undo: () => inTurn(undo),
  zoom: () => setZoom((zoom + 1) % ZOOMS.length),
  back: () => inTurn(() => step(-1)),
  next: () => inTurn(() => step(1)),
  unsure: () => inTurn(() => show(rowsAfter(current, cannotTell)[0] ?? current)),
};
const TOOL_KEYS = { u: "undo", backspace: "undo", z: "zoom", arrowleft: "back", arrowright: "next", "?": "unsure" };

async function start() {
  progress = await (await request("cases")).json();
  ({ cases, cannot_tell_label: cannotTell } = progress);
  await show(Math.max(cases.findIndex(({ label }) => !label), 0));
  byId("desk").hidden = false;
  say(classes.length ? "Press a class's key, or click it." : "Add your classes first.");
}

for (const [name, tool] of Object.entries(TOOLS)) byId(name).addEventListener("click", tool);
byId("frame").addEventListener("click", (event) => {
  const { left, top, width, height } = byId("frame").getBoundingClientRect();
  setZoom((zoom + 1) % ZOOMS.length, (event.clientX - left) / width, (event.clientY - top) / height);
});
byId("new-class").addEventListener("submit", (event) => {
  event.preventDefault();
  const name = byId("name").value.trim();
  const isKnown = [...classes, cannotTell].some((other) => other.toLowerCase() === name.toLowerCase());
  if (name && !isKnown) classes.push(name);
  byId("name").value = "";
  byId("frame").focus();
  draw();
});
document.addEventListener("keydown", (event) => {
  // A key that is held down would label images unseen.
  if (byId("desk").hidden || event.target.matches("input") || event.repeat || event.altKey) return;
  const key = event.key.toLowerCase();
  const isCommand = event.ctrlKey || event.metaKey;
  const tool = isCommand ? key === "z" && "undo" : TOOL_KEYS[key];
  const label = key === CANNOT_TELL_KEY ? cannotTell : key.length === 1 && classes[CLASS_KEYS.indexOf(key)];
  if (!tool && (isCommand || !label)) return;
  event.preventDefault();
  tool ? TOOLS[tool]() : inTurn(() => give(label));
});
startWithToken(start, "frame");
