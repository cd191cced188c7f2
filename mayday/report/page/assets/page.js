"use strict";
// Filters the findings and shows their timelines. Data only ever becomes text nodes.

const $ = (selector) => document.querySelector(selector);
const all = (selector, root = document) => [...root.querySelectorAll(selector)];

const { make, tag, list, spoken, copy } = Mayday;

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
let story, drawn;

function openStory(id) {
  story = JSON.parse(document.getElementById(id).textContent);
  const tone = { repaired: "good", open: "bad" }[story.status] ?? "warn";
  const risk = story.at_risk && `${story.at_risk} at risk, simulated`;
  $("#story-title").replaceChildren(
    story.name, " ", tag(story.status, tone), " ",
    make("small", "", [story.severity, risk].filter(Boolean).join(" · ")),
  );
  drawn = Mayday.timeline(story, { onMove: (text) => ($("#place").value = text) });
  $("#story").replaceChildren(brief(story), drawn.element);
  dialog.showModal();
  $("#story").scrollTop = 0;
}

const moves = { ArrowLeft: () => drawn.previous(), ArrowRight: () => drawn.next(), n: () => drawn.nextEvent() };
$("#previous").onclick = moves.ArrowLeft;
$("#next").onclick = moves.ArrowRight;
$("#event").onclick = moves.n;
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
