"use strict";
// Draws the report from the JSON in #data. Text reaches the page through textContent only.

const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const length = data.sequence.length;
const nCells = Math.ceil(length / data.block);

function add(parent, className, text = "") {
  return parent.appendChild(Object.assign(document.createElement("div"), { className, textContent: text }));
}

function explain(target, describe) {
  const tooltip = byId("tooltip");
  target.onpointerleave = () => (tooltip.hidden = true);
  target.onpointermove = (event) => {
    tooltip.textContent = describe(event).filter(Boolean).join("\n");
    tooltip.hidden = false;
    tooltip.style.left = `${Math.min(event.clientX + 14, innerWidth - tooltip.offsetWidth - 20)}px`;
    tooltip.style.top = `${Math.min(event.clientY + 14, innerHeight - tooltip.offsetHeight - 4)}px`;
  };
}

const residueName = (k) => `${data.sequence[k]}${k + 1}`;

// Maps

/** Turn a packed lower triangle into a function of two cells, which gives NaN for an unseen pair. */
function unpack(text) {
  if (text === null) return null;
  const bytes = atob(text);
  return (i, j) => {
    const row = Math.max(i, j);
    const at = row * (row + 1) + 2 * Math.min(i, j);
    const hundredths = bytes.charCodeAt(at) + 256 * bytes.charCodeAt(at + 1);
    return hundredths === 65535 ? NaN : hundredths / 100;
  };
}

const [distance, probability, error, trueDistance] = ["distances", "contacts", "errors", "trueDistances"].map((name) =>
  unpack(data[name]),
);
const [WHITE, INK, WRONG, UNSEEN] = [[255, 255, 255], [23, 50, 92], [215, 48, 31], [215, 215, 215]];
const NEAR_TO_FAR = [[165, 0, 38], [244, 109, 67], [254, 224, 144], [224, 243, 248], [116, 173, 209], [49, 54, 149]];

function blend(colours, share) {
  if (Number.isNaN(share)) return UNSEEN;
  const position = Math.min(Math.max(share, 0), 0.9999) * (colours.length - 1);
  const k = Math.floor(position);
  return colours[k].map((value, channel) => value + (position - k) * (colours[k + 1][channel] - value));
}

function distanceColour(i, j) {
  return blend(NEAR_TO_FAR, ((trueDistance && i < j ? trueDistance : distance)(i, j) - 4) / 28);
}

function contactColour(i, j) {
  const truly = trueDistance ? trueDistance(i, j) : NaN;
  if (trueDistance && i < j) return Number.isNaN(truly) ? UNSEEN : truly < data.cutoff ? INK : WHITE;
  const strength = probability ? probability(i, j) : Number(distance(i, j) < data.cutoff);
  return blend([WHITE, truly >= data.cutoff ? WRONG : INK], strength);
}

function describePair(i, j) {
  const name = (cell) =>
    data.block === 1 ? residueName(cell) : `${cell * data.block + 1}–${Math.min((cell + 1) * data.block, length)}`;
  const angstroms = (value) => (Number.isNaN(value) ? "not seen" : `${value.toFixed(1)} Å`);
  return [
    `${name(i)} and ${name(j)}`,
    `predicted ${angstroms(distance(i, j))}${error ? ` ± ${error(i, j).toFixed(1)}` : ""}`,
    probability && `contact probability ${probability(i, j).toFixed(2)}`,
    trueDistance && `true ${angstroms(trueDistance(i, j))}`,
  ];
}

function drawMap(canvas, colour, onPick) {
  canvas.width = canvas.height = nCells;
  const image = new ImageData(nCells, nCells);
  image.data.fill(255);
  for (let i = 0; i < nCells; i++) {
    for (let j = 0; j < nCells; j++) image.data.set(colour(i, j), 4 * (i * nCells + j));
  }
  canvas.getContext("2d").putImageData(image, 0, 0);

  const step = [1, 2, 5, 10, 20, 50, 100, 200, 500, 1000].find((size) => length / size <= 10);
  for (let position = step; position <= length; position += step) {
    const place = `${(100 * (position - 0.5)) / (nCells * data.block)}%`;
    add(canvas.parentNode, "tick column", position).style.left = place;
    add(canvas.parentNode, "tick row", position).style.top = place;
  }

  function cellsUnder(event) {
    const box = canvas.getBoundingClientRect();
    const shares = [(event.clientY - box.top) / box.height, (event.clientX - box.left) / box.width];
    return shares.map((share) => Math.min(Math.max(Math.floor(share * nCells), 0), nCells - 1));
  }
  explain(canvas, (event) => describePair(...cellsUnder(event)));
  canvas.onpointerup = (event) => onPick(cellsUnder(event).map((cell) => cell * data.block));
}

function drawRamp(ramp, colours) {
  ramp?.style.setProperty("background", `linear-gradient(to right, ${colours.map((colour) => `rgb(${colour})`)})`);
}

// Secondary structure

function drawTracks() {
  const tracks = [["predicted", data.states], ["model", data.model.states]];
  if (data.truth) tracks.push(["true", data.truth.states]);
  const words = { H: "helix", E: "strand", L: "loop", "?": "not seen" };
  const parent = byId("tracks");
  const perLine = 10 * Math.max(Math.floor((parent.clientWidth - 84) / 110), 1);
  let line;
  for (let k = 0; k < length; k++) {
    if (k % perLine === 0) {
      line = add(parent, "line");
      add(line, "labels", ["", "", ...tracks.map(([name]) => name), "confidence"].join("\n"));
    }
    const column = add(line, "residue");
    const level = data.legend[data.levels[k]];
    add(column, "position", k % 10 === 9 ? k + 1 : "");
    add(column, "text", data.sequence[k]);
    for (const [, states] of tracks) add(column, states[k]);
    add(column, "").style.backgroundColor = level.colour;
    explain(column, () => [
      residueName(k),
      ...tracks.map(([name, states]) => `${name}: ${words[states[k]]}`),
      `confidence: ${level.name} (${data.confidence[k].toFixed(2)})`,
    ]);
  }
}

// The 3D model

/** Show the model, and return a function that marks a pair of its residues. */
function showModel() {
  const viewer = $3Dmol.createViewer(byId("viewer"), { backgroundColor: "white", antialias: true });

  function load({ cif, states }) {
    const structure = viewer.addModel(cif, "cif", { noComputeSecondaryStructure: true });
    for (const atom of structure.selectedAtoms({})) {
      const k = atom.resi - 1;
      atom.ss = { H: "h", E: "s" }[states[k]] ?? "c";
      if (atom.ss !== "c") Object.assign(atom, { ssbegin: states[k - 1] !== states[k], ssend: states[k + 1] !== states[k] });
    }
    return structure;
  }

  const [model, truth] = [load(data.model), data.truth && load(data.truth)];
  function restyle() {
    const byConfidence = { colorfunc: (atom) => data.legend[data.levels[atom.resi - 1]].colour };
    const colours = byId("colouring").value === "confidence" ? byConfidence : { color: "spectrum" };
    model.setStyle({}, { cartoon: { arrows: true, ...colours } });
    truth?.setStyle({}, byId("show-truth").checked ? { cartoon: { arrows: true, color: "#b4b8bf" } } : {});
    viewer.render();
  }
  byId("model").onchange = restyle;
  viewer.zoomTo({ model });
  restyle();

  return (pair) => {
    const [start, end] = pair.map((k) => model.selectedAtoms({ resi: k + 1, atom: "CA" })[0]);
    viewer.removeAllShapes().removeAllLabels();
    if (start !== end) viewer.addCylinder({ start, end, radius: 0.2, dashed: true, color: "black" });
    for (const atom of [start, end]) viewer.addLabel(residueName(atom.resi - 1), { position: atom, fontSize: 13 });
    viewer.render();
  };
}

let markPair = () => {};
drawMap(byId("distance-map"), distanceColour, (pair) => markPair(pair));
drawMap(byId("contact-map"), contactColour, (pair) => markPair(pair));
drawRamp(byId("distance-ramp"), NEAR_TO_FAR);
drawRamp(byId("contact-ramp"), [WHITE, INK]);
drawTracks();
Object.assign(byId("download"), { download: data.fileName, href: URL.createObjectURL(new Blob([data.model.cif])) });
try {
  markPair = showModel();
} catch (problem) {
  byId("viewer").textContent = `The 3D view needs WebGL, and could not start (${problem}). You can still save the model.`;
}
