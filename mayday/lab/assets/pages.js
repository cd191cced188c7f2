// The list of what can be opened, and the campaign as it runs.

const VERDICT_TONES = { pass: "good", fail: "bad", inconclusive: "warn" };

function drawCatalog({ traces, tasks, attacks, runs }) {
  const section = (title, about, items, open, note = (one) => make("small", "", one.note)) =>
    make("section", "", make("h2", "", title, " ", tag(String(items.length), "plain")), make("p", "caption", about),
      items.length && make("ul", "panel", items.map((one) => make("li", "",
        button([make("b", "", one.name), note(one), make("span", "", one.about)], () => open(one.key))))));
  const found = traces.length
    ? "From production. Break a step to see it happen in your world."
    : ["None here. ", make("code", "", "mayday ingest"), " makes them from production traces."];
  fill($("#lists"),
    make("div", "",
      section("Traces", found, traces, goToRun),
      section("Tasks", "Run one with no fault, and then break it.", tasks, (key) => openItem("task", key)),
      section("Stored runs", "Of this agent, in this home.", runs, goToRun, (one) => tag(one.note, VERDICT_TONES[one.note]))),
    make("div", "", section("Attacks", "Run one, and then change it.", attacks, (key) => openItem("attack", key))));
  filterCatalog();
}

function filterCatalog() {
  const words = $("#search").value.toLowerCase().split(/\s+/);
  for (const row of $("#lists").querySelectorAll("li")) {
    row.hidden = !words.every((word) => row.textContent.toLowerCase().includes(word));
  }
}

function campaignHead(record, own) {
  const state = own?.stopping ? "stopping" : own?.running ? "running" : record?.state ?? "stopped";
  const report = record && link("The whole report", `/report/${record.id}?token=${token}`);
  if (report) report.target = "_blank";
  const stop = async () => {
    lab.campaign = await api("stop");
    drawCampaign();
  };
  return [
    make("div", "title",
      make("h1", "", `Campaign ${record?.id ?? ""} `, tag(state, { running: "info", ended: "good" }[state] ?? "warn")),
      report, state === "running" && own && button("Stop", stop)),
    record && make("p", "caption", record.subject),
    make("p", "lead", record?.headline ?? (own.running ? "It is starting." : "It left no record.")),
    state === "stopped" && record && make("div", "warning", "Go on with:", Mayday.command(record.resume)),
  ];
}

function campaignBody(record) {
  const finding = (one) => make("li", "", button(
    [make("b", "", one.name), tag(one.status, { repaired: "good", open: "bad" }[one.status] ?? "warn"), make("span", "", one.title)],
    () => goToRun(one.runs.at(-1), one.runs[0])));
  return [
    record.warnings.map((warning) => make("p", "warning", warning)),
    make("div", "cards", record.answers.map((one) =>
      make("div", `panel ${one.tone}`, make("h2", "", one.question), make("small", "", one.when), make("b", "", one.figure), one.lines.map((line) => make("p", "", line))))),
    record.findings.length && make("section", "", make("h2", "", "Findings"), make("ul", "panel", record.findings.map(finding))),
    record.accepted.length && make("section", "", make("h2", "", "Versions"),
      make("div", "panel log", record.accepted.map((one) => make("p", "", make("b", "", one.name), ` ${one.summary.join("; ")}`)))),
  ];
}

// Each part is drawn again only when it has changed, so that focus and selections stay.
function drawPart(id, data, draw) {
  const part = $(`#${id}`) ?? $("#campaign").appendChild(Object.assign(make("div"), { id }));
  const key = JSON.stringify(data);
  if (part.dataset.key !== key) fill(part, draw());
  part.dataset.key = key;
}

function drawCampaign() {
  const { record, own, trouble } = lab.campaign;
  $("#pulse").hidden = !(own?.running || record?.state === "running");
  const none = () => [make("h1", "", "No campaign yet"), make("p", "lead",
    "Press “Learn a repair” on a run that fails, or start ", make("code", "", "mayday improve"), " in this home. It shows here as it runs.")];
  drawPart("campaign-head", [record?.id, record?.state, record?.headline, own?.running, own?.stopping],
    () => (record || own ? campaignHead(record, own) : none()));
  drawPart("campaign-trouble", trouble, () => trouble && make("p", "warning", trouble));
  drawPart("campaign-body", record, () => record && campaignBody(record));
  drawPart("campaign-events", own, () => own && make("section", "",
    make("h2", "", "Events ", tag(`${own.runs.toLocaleString("en")} runs`, "plain")),
    own.lines.length && make("div", "panel log", own.lines.map((line) => make("p", "", line)))));
  drawVersions();
}

let nextLook;

function watchSoon() {
  clearTimeout(nextLook);
  nextLook = setTimeout(async () => {
    try {
      if (!document.hidden) await lookAtCampaign();
      watchSoon();
    } catch (error) {
      report(error);
    }
  }, $("#pulse").hidden ? 4000 : 1000);
}

async function lookAtCampaign() {
  lab.campaign = await api("campaign");
  drawCampaign();
}

$("#search").oninput = filterCatalog;
