// The two plots, as SVG. A filter has the same colour and number in them as in the table.

const COLOURS = ["#bbbbbb", "#56b4e9", "#e69f00", "#2fc89e", "#f0e442", "#e08ac0", "#ff7043", "#a99cf5"];
const PLOT = { left: 64, right: 620, top: 20, bottom: 292 };

const colourOf = (index) => COLOURS[index % COLOURS.length];

function draw(parent, tag, attributes, text = "") {
  const node = document.createElementNS(parent.namespaceURI, tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.textContent = text;
  return parent.appendChild(node);
}

// An axis has round ticks, and gives each value its place from 0 to 1.
function linearAxis(values, title) {
  const finite = values.filter(Number.isFinite);
  const least = finite.reduce((a, b) => Math.min(a, b), finite[0] ?? 0);
  const most = finite.reduce((a, b) => Math.max(a, b), finite[0] ?? 0);
  const span = most - least || 1;
  const power = 10 ** Math.floor(Math.log10(span / 6));
  const step = power * [1, 2, 5, 10].find((multiple) => multiple * power >= span / 6);
  const [low, high] = [least - span / 12, most + span / 12];
  const ticks = [];
  for (let n = Math.ceil(low / step); n * step <= high; n++) ticks.push(Number((n * step).toPrecision(8)));
  return { title, ticks, place: (value) => (value - low) / (high - low) };
}

function logarithmicAxis(values, title) {
  const [low, high] = [Math.log10(Math.min(...values)) - 0.2, Math.log10(Math.max(...values)) + 0.2];
  const place = (value) => (Math.log10(value) - low) / (high - low);
  const ticks = [];
  for (let power = Math.floor(low); power <= high; power++)
    for (const multiple of [1, 2, 5]) ticks.push(Number(`${multiple}e${power}`));
  return { title, ticks: ticks.filter((tick) => place(tick) >= 0 && place(tick) <= 1), place };
}

// Clears the plot, draws its grid, and returns the functions from values to coordinates.
function drawAxes(svg, across, up) {
  const { left, right, top, bottom } = PLOT;
  const x = (value) => left + across.place(value) * (right - left);
  const y = (value) => bottom - up.place(value) * (bottom - top);
  const centred = { "text-anchor": "middle" };
  svg.replaceChildren();
  for (const tick of across.ticks) {
    draw(svg, "path", { class: "grid", d: `M${x(tick)} ${top}V${bottom}` });
    draw(svg, "text", { x: x(tick), y: bottom + 16, ...centred }, tick);
  }
  for (const tick of up.ticks) {
    draw(svg, "path", { class: "grid", d: `M${left} ${y(tick)}H${right}` });
    draw(svg, "text", { x: left - 6, y: y(tick) + 4, "text-anchor": "end" }, tick);
  }
  draw(svg, "text", { x: (left + right) / 2, y: bottom + 36, ...centred }, across.title);
  draw(svg, "text", { transform: `translate(16 ${(top + bottom) / 2}) rotate(-90)`, ...centred }, up.title);
  return { x, y };
}

function drawTradeOff(svg, results, metric, chosen, choose) {
  const scores = results.map((result) => Number(result.scores[metric]));
  const times = results.map((result) => result.milliseconds);
  const across = logarithmicAxis(times, "milliseconds a frame (up and to the left is better)");
  const { x, y } = drawAxes(svg, across, linearAxis(scores, metric));
  results.forEach((result, index) => {
    if (!Number.isFinite(scores[index])) return;
    const mark = draw(svg, "g", { class: "mark", transform: `translate(${x(times[index])} ${y(scores[index])})` });
    draw(mark, "title", {}, result.label);
    draw(mark, "circle", { r: 9, fill: colourOf(index), stroke: index === chosen ? "#fff" : "none", "stroke-width": 3 });
    draw(mark, "text", { y: 4, "text-anchor": "middle" }, index + 1);
    mark.onclick = () => choose(index);
  });
}

// Frames differ far more than filters do, so each is drawn as its gain over the baseline's same frame.
function drawTimeline(svg, { results, start, rate }, wanted, chosen) {
  const metric = wanted in results[0].frameScores ? wanted : "PSNR";
  const baseline = results[0].frameScores[metric];
  const gains = results.map((result) => result.frameScores[metric].map((score, n) => score - baseline[n]));
  const times = baseline.map((_, n) => start + n / rate);
  const up = linearAxis(gains.flat(), `${metric} over ${results[0].label}`);
  const { x, y } = drawAxes(svg, linearAxis(times, "seconds into the clip"), up);
  gains.forEach((values, index) => {
    const points = values.flatMap((gain, n) => (Number.isFinite(gain) ? [`${x(times[n])},${y(gain)}`] : []));
    const line = draw(svg, "polyline", {
      points: [points[0], ...points].join(" "), // twice, so that a single frame makes a dot
      fill: "none",
      stroke: colourOf(index),
      "stroke-width": index === chosen ? 3 : 1.25,
      "stroke-linecap": "round",
      "stroke-linejoin": "round",
    });
    draw(line, "title", {}, results[index].label);
  });
}
