// Fills the page from its figures, and keeps it in step with what is chosen. Text is only ever set as text.

const byId = (id) => document.getElementById(id);
const figures = JSON.parse(byId("figures").textContent);
const { results } = figures;
const metrics = Object.keys(results[0].scores);
const DECIMALS = { SSIM: 4 };
const ZOOMS = [null, 1, 2, 4, 8];

// What a side can show: each result, then the reference.
const sources = [...results, ...(figures.reference.length ? [{ label: "Reference", pictures: figures.reference }] : [])];
const state = {
  left: 0,
  right: Math.max(1, results.findIndex((result) => /^srcnn(_cuda)?$/.test(result.label))),
  still: 0,
  metric: metrics[0],
};
const viewer = new Viewer(byId("stage"), figures, () => press("zooms", ZOOMS.indexOf(viewer.zoom)));

function add(parent, tag, text = "", properties = {}) {
  return parent.appendChild(Object.assign(document.createElement(tag), { textContent: text }, properties));
}

function addButtons(id, labels, choose) {
  labels.forEach((label, index) => add(byId(id), "button", label, { onclick: () => choose(index) }));
}

function press(id, pressed) {
  [...byId(id).children].forEach((button, index) => button.setAttribute("aria-pressed", index === pressed));
}

const rounded = (value) => value.toLocaleString("en", { maximumSignificantDigits: 3 });

function addScore(row, result, metric) {
  const decimals = DECIMALS[metric] ?? 2;
  const score = Number(result.scores[metric]);
  const gain = score - results[0].scores[metric];
  const best = results.every((other) => score >= other.scores[metric]);
  const cell = add(row, "td");
  const text = Number.isFinite(score) ? score.toFixed(decimals) : score > 0 ? "∞" : "–";
  add(cell, "span", text, { className: best ? "best" : "" });
  const hasGain = result !== results[0] && Number.isFinite(gain);
  add(cell, "small", hasGain ? (gain < 0 ? "−" : "+") + Math.abs(gain).toFixed(decimals) : "");
}

function fillTable() {
  const heading = add(add(byId("results"), "thead"), "tr");
  const units = metrics.map((metric) => (metric.endsWith("PSNR") ? `${metric}, dB` : metric));
  for (const title of ["Filter", "Runs on", "ms a frame", "fps", "× real time", ...units]) add(heading, "th", title);
  const body = add(byId("results"), "tbody");
  results.forEach((result, index) => {
    const row = add(body, "tr", "", { onclick: () => show({ right: index }) });
    const name = add(row, "td");
    add(name, "span", index + 1, { className: "badge" }).style.background = colourOf(index);
    add(name, "button", result.label);
    add(row, "td", result.device);
    const fps = 1000 / result.milliseconds;
    for (const value of [result.milliseconds, fps, fps / figures.rate]) add(row, "td", rounded(value));
    for (const metric of metrics) addScore(row, result, metric);
  });
}

function show(changes) {
  Object.assign(state, changes);
  for (const side of ["left", "right"]) {
    const [image, label] = byId(`${side}-side`).children;
    const { pictures, label: text } = sources[state[side]];
    if (image.src !== pictures[state.still]) image.src = pictures[state.still];
    label.textContent = text;
    byId(side).selectedIndex = state[side];
  }
  press("frames", state.still);

  const chosen = [state.right, state.left, 0].find((index) => index < results.length);
  [...byId("results").tBodies[0].rows].forEach((row, index) => row.setAttribute("aria-current", index === chosen));
  byId("chosen").textContent = results[chosen].label;
  byId("command").textContent = results[chosen].command;
  byId("copy").textContent = "Copy";
  if (!metrics.length) return;
  press("metrics", metrics.indexOf(state.metric));
  drawTradeOff(byId("trade-off"), results, state.metric, chosen, (right) => show({ right }));
  drawTimeline(byId("timeline"), figures, state.metric, chosen);
}

function onKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  const stills = figures.frames.length;
  const actions = {
    "[": () => show({ still: (state.still + stills - 1) % stills }),
    "]": () => show({ still: (state.still + 1) % stills }),
    "+": () => viewer.zoomBy(2),
    "=": () => viewer.zoomBy(2),
    "-": () => viewer.zoomBy(0.5),
    arrowleft: () => viewer.setWipe(viewer.wipe - 0.05),
    arrowright: () => viewer.setWipe(viewer.wipe + 0.05),
    s: () => show({ left: state.right, right: state.left }),
    f: () => (document.fullscreenElement ? document.exitFullscreen() : byId("stage").requestFullscreen()),
  };
  sources.forEach((_, index) => (actions[index + 1] = () => show({ right: index })));
  const action = actions[event.key.toLowerCase()];
  if (!action) return;
  event.preventDefault();
  action();
}

// The command is selected first, so that it can be copied by hand where the page may not use the clipboard.
async function copyCommand() {
  getSelection().selectAllChildren(byId("command"));
  await navigator.clipboard.writeText(byId("command").textContent);
  byId("copy").textContent = "Copied";
}

document.title = `${figures.name} · upres-compare`;
byId("name").textContent = figures.name;
byId("version").textContent = `Made by upres-compare with ${figures.version}`;
for (const id of ["facts", "notes"]) for (const text of figures[id]) add(byId(id), "li", text);
for (const side of ["left", "right"]) {
  for (const { label } of sources) add(byId(side), "option", label);
  byId(side).onchange = (event) => show({ [side]: event.target.selectedIndex });
}
const times = figures.frames.map((frame) => `${(figures.start + frame / figures.rate).toFixed(2)} s`);
addButtons("frames", times, (still) => show({ still }));
addButtons("zooms", ZOOMS.map((zoom) => (zoom ? `${zoom}×` : "Fit")), (index) => viewer.setZoom(ZOOMS[index]));
addButtons("metrics", metrics, (index) => show({ metric: metrics[index] }));
byId("charts").hidden = !metrics.length;
byId("method").append(
  metrics.length
    ? ` Scores are of luma, over every frame, with the gain over ${results[0].label} beside each.`
    : " For scores, run again with --shrink or --reference.",
);
byId("copy").onclick = copyCommand;
document.addEventListener("keydown", onKey);
fillTable();
show({});
viewer.setZoom(null);
