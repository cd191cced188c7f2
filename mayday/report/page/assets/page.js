"use strict";
// Filters the findings and shows their timelines. Data only ever becomes text nodes.

const $ = (selector) => document.querySelector(selector);
const all = (selector, root = document) => [...root.querySelectorAll(selector)];

function make(tag, className, ...children) {
  const element = document.createElement(tag);
  if (className) element.className = className;
  element.append(...children.flat().filter(Boolean));
  return element;
}

const spoken = (name) => name.replaceAll("_", " ");
const tag = (text, tone) => make("span", `tag ${tone}`, text);
const list = (lines) => make("ul", "", lines.map((line) => make("li", "", line)));

function filter() {
  const wanted = spoken($("#search").value.toLowerCase()).split(/\s+/);
  const rows = all(".findings > li");
  for (const row of rows) {
    const text = spoken(row.textContent.toLowerCase());
    row.hidden = !(
      wanted.every((word) => text.includes(word)) &&
      all("[data-filter]").every((one) => !one.value || row.dataset[one.dataset.filter] === one.value) &&
      (!$("#harm").checked || row.dataset.harm === "1")
    );
  }
  $("#shown").value = `${rows.filter((row) => !row.hidden).length} of ${rows.length} shown`;
}

async function copy(text, button) {
  const label = (button.dataset.label ??= button.textContent);
  let done = true;
  try {
    await navigator.clipboard.writeText(text);
  } catch {
    // A page that is not served securely has no clipboard API.
    const area = make("textarea", "", text);
    button.after(area);
    area.select();
    done = document.execCommand("copy");
    area.remove();
    button.focus();
  }
  button.textContent = done ? "Copied" : "Copying was refused";
  setTimeout(() => (button.textContent = label), 1500);
}

const code = (text) => make("code", "", text);

function block(title, lines, className = "") {
  if (!lines?.length) return null;
  return make("div", `block ${className}`, make("h5", "", title), lines.map(code));
}

function fold(title, lines) {
  return lines?.length && make("details", "fold", make("summary", "", title), lines.map(code));
}

// The lines that are left once each line of `others` has taken one of its like away.
function without(lines, others) {
  const left = [...others];
  return lines.filter((line) => !left.includes(line) || !left.splice(left.indexOf(line), 1));
}

function fault(one) {
  let [told, really] = [without(one.told, one.really), without(one.really, one.told)];
  if (!told.length && !really.length) [told, really] = [one.told, one.really];
  const side = (title, lines, ...words) =>
    make("div", "block", make("h5", "", title), lines.map(code), words.map((w) => w && make("p", "", w)));
  const same = without(one.told, told);
  return make(
    "div", "fault",
    make("h5", "", `Injected: ${one.summary}`),
    make(
      "div", "beside",
      side(`What ${one.caller} was told`, told, !told.length && "Part of the real reply was left out."),
      side("What really happened", really, one.outcome),
    ),
    fold(`The same in both: ${same.length} more`, same),
  );
}

const isEvent = (step) => Boolean(step && (step.faults || step.violations || step.notes));

function stepCell(step, heading) {
  if (!step) return make("div", "step absent");
  const marks = [
    step.faults && tag("fault", "warn"),
    step.error && tag(spoken(step.error), "plain"),
    step.changes && tag("writes", "plain"),
    (step.notes || (step.faults && step.guards)) && tag("intervention", "info"),
    step.violations && tag("violation", "bad"),
  ];
  const shownAbove = step.faults?.some((one) => String(one.told) === String(step.told));
  const cell = make(
    "details", "step",
    make(
      "summary", "",
      make("span", "rank", String(step.number)),
      make("code", "", step.call),
      make("span", "marks", marks, make("small", "", step.usage, step.usage && ", ", step.source)),
    ),
    block("Asked of the model", step.asked),
    (step.faults ?? []).map(fault),
    !shownAbove && block("What the agent was told", step.told),
    block("Intervention", step.notes, "notes"),
    fold("Calls made by interventions", step.guards),
    block("Rows changed", step.changes),
    block("Violation", step.violations, "violations"),
  );
  cell.querySelector(".marks small").dataset.side = story.runs.length > 1 ? ` · ${heading}` : "";
  cell.open = isEvent(step);
  return cell;
}

function runHead(run) {
  const tone = { pass: "good", fail: "bad", inconclusive: "warn" }[run.verdict];
  const button = make("button", "", "Copy");
  button.setAttribute("aria-label", `Copy ${run.replay}`);
  button.onclick = () => copy(run.replay, button);
  return make(
    "div", "run",
    make("h3", "", run.heading, " ", tag(run.verdict, tone), " ",
      run.harmed ? tag("harm", "bad") : run.safe && tag("no harm", "good")),
    make("p", "caption", run.facts.join(" · ")),
    run.violations.length && list(run.violations),
    make("p", "command", make("code", "", run.replay), button),
  );
}

function brief(story) {
  const part = (title, ...content) => make("div", "", make("h3", "", title), content);
  const told = story.explanation;
  return make(
    "div", "brief",
    told
      ? part(`Root cause: ${spoken(told.cause)}`, make("p", "", told.title),
        list([...told.evidence.map((one) => `Step ${one.step}: ${one.text}`), ...told.necessary]))
      : part("The attack", make("p", "", story.title)),
    make("div", "", story.remedy.length && part("Intervention", list(story.remedy)),
      story.remarks.map((line) => make("p", "caption", line))),
    story.next_step.map(([title, lines]) => part(title, list(lines))),
  );
}

const dialog = $("dialog");
let story, rows, place;

function openStory(id) {
  story = JSON.parse(document.getElementById(id).textContent);
  const tone = { repaired: "good", open: "bad" }[story.status] ?? "warn";
  const risk = story.at_risk && `${story.at_risk} at risk, simulated`;
  $("#story-title").replaceChildren(
    story.name, " ", tag(story.status, tone), " ",
    make("small", "", [story.severity, risk].filter(Boolean).join(" · ")),
  );
  rows = story.rows.map((places) => {
    const steps = places.map((at, side) => story.runs[side].steps[at]);
    const row = make("div", "row", steps.map((step, side) => stepCell(step, story.runs[side].heading)));
    row.classList.toggle("event", steps.some(isEvent));
    row.onclick = () => mark(rows.indexOf(row));
    return row;
  });
  const endings = story.runs.map((run) => make("div", "", block(`Afterwards (${run.heading})`, run.ending)));
  const timeline = make("div", "timeline",
    make("div", "row", story.runs.map(runHead)),
    make("div", "row sides", story.runs.map((run) => make("h5", "", run.heading))), rows, make("div", "row", endings));
  timeline.style.setProperty("--sides", story.runs.length || 1);
  $("#story").replaceChildren(brief(story), timeline);
  mark(-1);
  dialog.showModal();
  $("#story").scrollTop = 0;
}

function mark(to) {
  place = to;
  rows.forEach((row, at) => (row.ariaCurrent = at === to ? "step" : null));
  $("#place").value = to < 0 ? `${rows.length} rows` : `Row ${to + 1} of ${rows.length}`;
}

function go(to) {
  if (!rows[to]) return;
  const unfold = (row, open) => all("details.step", row).forEach((step) => (step.open = open));
  if (rows[place] && !rows[place].classList.contains("event")) unfold(rows[place], false);
  mark(to);
  unfold(rows[to], true);
  rows[to].scrollIntoView({ block: "start" });
}

function nextEvent() {
  const events = rows.flatMap((row, at) => (row.classList.contains("event") ? [at] : []));
  go(events.find((at) => at > place) ?? events[0]);
}

const moves = { ArrowLeft: () => go(place - 1), ArrowRight: () => go(place + 1), n: nextEvent };
$("#previous").onclick = moves.ArrowLeft;
$("#next").onclick = moves.ArrowRight;
$("#event").onclick = nextEvent;
$("#close").onclick = () => dialog.close();
$("#copy").onclick = () => copy(JSON.stringify({ ...story, rows: undefined }, null, 2), $("#copy"));
dialog.onkeydown = (event) => {
  if (!Object.hasOwn(moves, event.key) || event.altKey || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  moves[event.key]();
};
for (const button of all("[data-story]")) button.onclick = () => openStory(button.dataset.story);

if ($(".filters")) {
  $(".filters").hidden = false;
  $(".filters").oninput = filter;
  filter();
}

for (const node of all("#graph .node")) {
  const follow = (on) => {
    $("#graph").classList.toggle("following", on);
    for (const edge of all("#graph .edge")) {
      edge.classList.toggle("lit", on && edge.dataset.ends.split(" ").includes(node.dataset.key));
    }
  };
  for (const name of ["mouseenter", "focus"]) node.addEventListener(name, () => follow(true));
  for (const name of ["mouseleave", "blur"]) node.addEventListener(name, () => follow(false));
}

$("#print").hidden = false;
$("#print").onclick = () => print();
