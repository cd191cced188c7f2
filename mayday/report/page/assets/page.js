// Filters the findings, and opens the one that the address names. Data only becomes text nodes.

const $ = (selector) => document.querySelector(selector);
const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const { make, tag, list, spoken, copy } = Mayday;

// A campaign's report lies in its home, so its own address tells when that home has been moved.
function movedHome(written) {
  const inHome = location.protocol === "file:" && !location.host;
  const found = inHome && written && /^(.+)\/campaigns\/c\d+\/report\.html$/.exec(location.pathname);
  if (!found) return null;
  const home = decodeURIComponent(found[1]).replace(/^\/([A-Za-z]:)/, "$1");
  const end = written.replace(/^(\.\.?(\/|$))+/, "");
  return home === written || (!written.startsWith("/") && (!end || home.endsWith(`/${end}`))) ? null : home;
}

const writtenHome = document.body.dataset.home;
const newHome = movedHome(writtenHome);
const pathNow = (path) =>
  newHome && path.startsWith(`${writtenHome}/campaigns/`) ? newHome + path.slice(writtenHome.length) : path;

function commandNow(text) {
  if (!newHome) return text;
  const unquoted = (word) => word.replace(/'([^']*)'|"([^"]*)"/g, "$1$2");
  const quoted = (word) => (/^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", `'"'"'`)}'`);
  const words = text.match(/(?:'[^']*'|"[^"]*"|\S)+/g).map(unquoted).map(pathNow);
  if (words.includes("--home")) words.splice(words.indexOf("--home"), 2);
  return [...words, "--home", newHome].map(quoted).join(" ");
}

for (const one of all("[data-command]")) one.replaceWith(Mayday.command(commandNow(one.textContent)));
for (const one of all("[data-path]")) one.textContent = pathNow(one.textContent);

const controls = all(".filters :is(input, select)");
const valueOf = (control) => (control.type === "checkbox" ? "checked" : "value");

// The browser restores a form without telling the script, so the history holds the filters.
function remember(more) {
  const filters = controls.map((one) => one[valueOf(one)]);
  history.replaceState({ ...history.state, filters, ...more }, "");
}

function filter() {
  const plain = (text) => text.toLowerCase().replace(/[_-]/g, " ");
  const wanted = $("#search").value.split(/\s+/).map(plain);
  const rows = all(".findings > li");
  for (const row of rows) {
    const text = plain(`${row.querySelector(".what").textContent} ${row.dataset.terms}`);
    row.hidden = !(
      wanted.every((word) => text.includes(word)) &&
      all("[data-filter]").every((one) => !one.value || row.dataset[one.dataset.filter] === one.value) &&
      (!$("#harm").checked || row.dataset.harm === "1")
    );
  }
  $("#shown").value = `${rows.filter((row) => !row.hidden).length} of ${rows.length} shown`;
}

if (controls.length) {
  history.state?.filters?.forEach((value, at) => (controls[at][valueOf(controls[at])] = value));
  $(".filters").hidden = false;
  $(".filters").oninput = () => (filter(), remember());
  filter();
}

function brief(story) {
  const part = (title, ...content) => make("div", "", make("h3", "", title), content);
  const line = (text, className = "") => text && make("p", className, text);
  const told = story.explanation;
  const steps = story.next_step.map(([title, lines]) => part(title, list(lines)));
  if (story.command) {
    steps.push(part("Next step", line("This names the root cause, and the fix in your own code."),
      Mayday.command(commandNow(story.command))));
  }
  const cause = told && part(`Root cause: ${spoken(told.cause)}`, line(told.title),
    list([...told.evidence.map((one) => `Step ${one.step}: ${one.text}`), ...told.necessary]),
    line(story.explained && `These are steps of the run "${story.explained}".`, "caption"));
  const attack = part("The attack", line(story.source), story.attack && make("blockquote", "", story.attack),
    line(!story.source.includes(story.faults[0]) && story.faults.length && `Faults: ${story.faults.join(", ")}.`),
    story.remarks.map((text) => line(text, "caption")),
    story.regression && make("p", "caption", "Saved as the attack ", make("code", "", pathNow(story.regression))));
  const remedy = story.remedy.length && part("Intervention", list(story.remedy));
  return [
    story.still && make("p", "still", make("b", "", "What goes wrong: "), story.still),
    make("div", "brief", make("div", "", cause, attack), make("div", "", steps, remedy)),
  ];
}

const dialog = $("dialog");
let story, drawn, opener;

function draw(runs) {
  const here = runs.runs.map((run) => ({ ...run, commands: run.commands.map(commandNow) }));
  drawn = Mayday.timeline({ ...runs, runs: here }, { onMove: (text) => ($("#place").value = text) });
  $("#runs").replaceChildren(drawn.element);
}

// A finding that an earlier version met has a third run, which neither before nor after shows.
function views() {
  const buttons = [["Before and after", story], [story.explained, story.found]].map(([title, runs], at) => {
    const button = make("button", "", title);
    button.ariaPressed = String(!at);
    button.onclick = () => {
      buttons.forEach((one) => (one.ariaPressed = String(one === button)));
      draw(runs);
    };
    return button;
  });
  return make("p", "views", buttons);
}

function openStory(data) {
  story = JSON.parse(data.textContent);
  const tone = { repaired: "good", open: "bad" }[story.status] ?? "warn";
  const risk = story.at_risk && `${story.at_risk} at risk, simulated`;
  $("#story-title").replaceChildren(
    story.name, " ", tag(story.status, tone), " ",
    make("small", "", [story.severity, risk].filter(Boolean).join(" · ")),
  );
  const runs = Object.assign(make("div"), { id: "runs" });
  $("#story").replaceChildren(make("div", "", brief(story), story.found && views(), runs));
  draw(story);
  if (!dialog.open) dialog.showModal();
  $("#story").focus();
  $("#story").scrollTop = 0;
}

const named = () => document.getElementById(document.getElementById(location.hash.slice(1))?.dataset.story);

function follow() {
  if (named()) return openStory(named());
  if (!dialog.open) return;
  dialog.close();
  opener?.focus({ preventScroll: true });
}

// Opening makes an entry in the history, so that Back closes the finding and stays on the page.
addEventListener("click", (event) => {
  const link = event.target.closest("a[href^='#finding-']");
  const row = link && document.getElementById(link.hash.slice(1));
  if (!row?.dataset.story || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  opener = link;
  history.pushState({ ...history.state, fromHere: true }, "", link.hash);
  follow();
});
addEventListener("hashchange", () => (remember(), follow()));

function leave(event) {
  event.preventDefault();
  if (history.state?.fromHere) return history.back();
  history.replaceState(history.state, "", "#findings");
  follow();
}

const moves = { ArrowLeft: () => drawn.previous(), ArrowRight: () => drawn.next(), n: () => drawn.nextEvent() };
$("#previous").onclick = moves.ArrowLeft;
$("#next").onclick = moves.ArrowRight;
$("#event").onclick = moves.n;
$("#close").onclick = leave;
$("#link").onclick = () => copy(location.href, $("#link"));
$("#copy").onclick = () => copy(JSON.stringify({ ...story, rows: undefined }, null, 2), $("#copy"));
dialog.oncancel = leave;
dialog.onkeydown = (event) => {
  if (event.key === "Escape") return leave(event);
  if (!Object.hasOwn(moves, event.key) || event.altKey || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  moves[event.key]();
};
follow();

for (const node of all("#graph .node")) {
  const light = (on) => {
    $("#graph").classList.toggle("following", on);
    for (const edge of all("#graph .edge")) {
      edge.classList.toggle("lit", on && edge.dataset.ends.split(" ").includes(node.dataset.key));
    }
  };
  for (const name of ["mouseenter", "focus"]) node.addEventListener(name, () => light(true));
  for (const name of ["mouseleave", "blur"]) node.addEventListener(name, () => light(false));
}

const sizes = new ResizeObserver((changes) => {
  for (const { target } of changes) target.previousElementSibling.hidden = target.scrollWidth <= target.clientWidth;
});
for (const one of all(".cue + .scroll")) sizes.observe(one);

$("#print").hidden = false;
$("#print").onclick = () => print();
