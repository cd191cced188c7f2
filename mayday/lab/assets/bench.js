// The runs, the faults at a step, the version's switch, and saving.

const SUGGESTED = "timeout_after_commit";
const typed = new Map(); // By run, its attack as it was typed, with its comments.
const current = () => lab.shown?.sides.at(-1);
const bareTwin = () => (lab.shown.is_same_attack && !lab.shown.sides[0].guarded ? lab.shown.sides[0] : null);
const versionKey = () => ($("#guarded").checked ? $("#versions").value : "");
const draft = () => ({ text: editor.text(), name: lab.shown?.name ?? lab.unrun ?? "" });

// `was` is the run that stood on the left before the version was switched on.
function goToRun(run, beside, was) {
  const parts = Object.entries({ run, beside: beside === run ? "" : beside, was }).filter(([, id]) => id);
  return go(`#${new URLSearchParams(parts)}`);
}

async function openItem(kind, key, beside) {
  const opened = await api("open", { kind, key, version: lab.shown ? versionKey() : lab.about.version });
  if (opened.run) {
    typed.set(opened.run, opened.text);
    return goToRun(opened.run, beside);
  }
  [lab.shown, lab.unrun] = [null, opened.name];
  editor.load(opened.text);
  await go("#edit");
  editor.point(opened.mistake);
}

function drawUnrun() {
  $("#headline").textContent = `${lab.unrun} has a mistake, so it has not been run.`;
  $("#headline").className = "warn";
  $("#instruction").textContent = "Mend it in the editor, and run it.";
  for (const id of ["#suspects", "#version", "#timeline", "#tables", "#guide"]) $(id).hidden = true;
  $("#attack").hidden = false;
}

function drawRuns(shown) {
  const isSameAttack = shown.text === lab.shown?.text;
  lab.shown = shown;
  const side = current();
  $("#headline").textContent = shown.headline;
  $("#headline").className = side.recorded ? "plain" : { pass: "good", fail: "bad" }[side.verdict] ?? "warn";
  $("#instruction").textContent = `The task: ${shown.instruction}`;
  fill($("#timeline"), Mayday.timeline(shown.timeline, { decorate: addBreakButton }).element);
  $("#timeline").querySelectorAll(".run").forEach((box, at) => box.classList.toggle("recorded", shown.sides[at].recorded));
  if (shown.sides.length > 1) $("#timeline .sides").before(sidePicker());
  $("#timeline").dataset.side = shown.sides.length - 1;
  $("#timeline").hidden = false;
  drawTables(shown.tables);
  drawSuspects(shown, side);
  $("#attack").hidden = $("#version").hidden = side.recorded;
  if (!side.recorded) editor.load(typed.get(side.id) ?? shown.text, isSameAttack);
  if (!isSameAttack) $("#saved").hidden = true;
  $("#guarded").checked = side.guarded;
  drawVersions(shown.versions.at(-1)?.key);
}

// A narrow screen has room for the steps of one run at a time.
function sidePicker() {
  const buttons = ["Old run", "New run"].map((text, at) => Object.assign(make("button", "", text), {
    ariaPressed: String(at === 1),
    onclick() {
      $("#timeline").dataset.side = at;
      buttons.forEach((one, place) => (one.ariaPressed = String(place === at)));
    },
  }));
  return make("div", "side-picker", buttons);
}

function addBreakButton(cell, number, at) {
  const side = lab.shown.sides[at];
  const element = button("Break", () => pick(at, number), "break");
  element.ariaLabel = `Break step ${number}${lab.shown.sides.length > 1 ? ` of the ${at ? "new" : "old"} run` : ""}`;
  element.disabled = !side.breakable.includes(number);
  cell.firstChild.append(element);
}

function drawTables(tables) {
  $("#tables").hidden = !tables.length;
  const cell = (side, at) => {
    const age = lab.shown.sides.length > 1 && make("small", "", at ? "New: " : "Old: ");
    const rows = side.rows.map((row) => make("code", "", row));
    return rows.length ? make("details", "", make("summary", "", age, side.told), rows) : make("p", "", age, side.told);
  };
  fill($("#tables"), make("h2", "", "The rows afterwards"), tables.map((table) =>
    make("div", table.differs ? "differs" : "", make("h3", "", table.name, " ", table.mark && tag(table.mark, "warn")),
      make("div", "", table.sides.map(cell)))));
}

function drawSuspects(shown, side) {
  $("#suspects").hidden = !side.recorded;
  const help = side.breakable.length
    ? "Break a step: the agent then runs in your world, on the rows that this trace read, and the state decides."
    : `The ${lab.about.world} world has none of this trace's tools. To break a step, start the lab with your --world and --agent.`;
  const suspects = side.breakable.length ? shown.suspects : [];
  fill($("#suspects"), make("p", "", help), suspects.map((one) =>
    make("div", "", make("p", "", tag("suspect", "warn"), " ", one.about),
      button("Make it happen again", () => openItem("attack", one.key, side.id), "primary"))));
}

// While the switch is on, the list shows the run's own version. Otherwise it follows the newest.
function drawVersions(wanted) {
  const select = $("#versions"), own = lab.shown?.versions.at(-1);
  const listed = [...(lab.campaign?.versions ?? [])];
  if (own && !listed.some((one) => one.key === own.key)) listed.push(own);
  const keys = JSON.stringify(listed.map((one) => one.key));
  if (keys !== select.dataset.keys || wanted) {
    fill(select, listed.map((one) => new Option(one.name, one.key)));
    select.dataset.keys = keys;
    const choice = [wanted, own?.key, lab.chosen, lab.campaign?.own && learned()?.key];
    select.value = choice.find((key) => listed.some((one) => one.key === key)) ?? listed[0]?.key ?? "";
  }
  const learning = lab.campaign?.own?.running;
  select.hidden = $("#guarded").disabled = !listed.length;
  $("#no-version").hidden = listed.length > 0 || learning;
  $("#learn").hidden = learning;
  $("#learn").disabled = current()?.verdict !== "fail";
  $("#learn").title = $("#learn").disabled ? "First find an attack that the agent fails" : "";
  $("#learning").hidden = !learning;
  if (learning) $("#learning").textContent = `Learning: ${lab.campaign.own.runs.toLocaleString("en")} runs so far`;
  drawGuide();
}

// The newest version that the lab's own campaign has accepted.
function learned() {
  const campaign = lab.campaign?.own?.campaign;
  return campaign && lab.campaign.versions.find((one) => one.note === campaign);
}

async function pick(at, step) {
  const side = lab.shown.sides[at], dialog = $("#picker");
  const { run, offers } = await api("faults", { run: side.id, step });
  $("#picker-title").textContent = `What goes wrong at step ${step}?`;
  $("#picked").textContent = $(`.step[data-run="${at}"][data-step="${step}"] summary code`).textContent;
  const offer = ({ fault, does }) => {
    const isSuggested = !$("#guide").hidden && !side.faulted && fault.kind === SUGGESTED;
    const element = button([make("b", "", fault.kind, " ", isSuggested && tag("try this", "info")), does], async () => {
      dialog.close();
      const made = await api("again", { run, fault, version: lab.shown.versions[at]?.key ?? "" });
      await goToRun(made.run, side.id);
    }, isSuggested ? "offer suggested" : "offer");
    element.dataset.kind = fault.kind;
    return element;
  };
  const groups = [...new Set(offers.map((one) => one.group))];
  fill($("#offers"), groups.map((group) =>
    [make("h3", "", group), make("div", "", offers.filter((one) => one.group === group).map(offer))]),
    !offers.length && make("p", "", "No fault can act here: this call did not reach the tool."));
  dialog.showModal();
  dialog.scrollTop = 0;
  ($(".suggested", dialog) ?? $("button", dialog)).focus();
}

// On, the bare agent stands beside the guarded one. Off, the runs from before come back.
async function switchVersion(isOn) {
  const { sides } = lab.shown, side = current(), place = new URLSearchParams(location.hash.slice(1));
  const twin = bareTwin()?.id;
  const again = async (version) => {
    const { run } = await api("again", { run: side.id, version });
    if (typed.has(side.id) && !editor.isEdited()) typed.set(run, typed.get(side.id));
    return run;
  };
  try {
    const bare = side.guarded ? twin || (await again("")) : side.id;
    if (!isOn) return await goToRun(bare, (twin && place.get("was")) || side.id);
    await goToRun(await again($("#versions").value), bare, place.get("was") ?? (side.guarded ? bare : sides[0].id));
  } finally {
    $("#guarded").checked = current().guarded;
  }
}

async function runDraft() {
  const text = editor.text();
  const made = await api("run", { ...draft(), version: lab.shown ? versionKey() : "" });
  if (made.mistake) return editor.point(made.mistake);
  typed.set(made.run, text);
  await goToRun(made.run, current()?.id);
}

async function learn() {
  lab.campaign = await api("learn", { text: lab.shown.text, name: lab.shown.name, version: versionKey() });
  [lab.chosen, lab.learnsFrom] = [null, lab.shown.text];
  drawCampaign();
  watchSoon();
}

async function save(action, title, path, request) {
  let text = "Inside the folder where the lab was started.";
  for (;;) {
    path = await ask({ title, text, yes: "Save", value: path });
    try {
      const saved = await api(action, { ...request, path });
      fill($("#saved"), make("p", "", saved.told), saved.commands.map(Mayday.command));
      $("#saved").hidden = false;
      $("#saved").scrollIntoView({ block: "nearest" });
      return drawGuide();
    } catch (error) {
      if (!(error instanceof Cancelled)) text = error.message;
    }
  }
}

const fileName = (joint) => draft().name.toLowerCase().match(/[a-z0-9]+/g)?.join(joint).slice(0, 80) ?? "attack";

async function saveAttack() {
  const { mistake } = await api("check", draft());
  if (mistake) return editor.point(mistake);
  await save("save_attack", "Save as an attack", `attacks/${fileName("-")}.yaml`, { ...draft(), version: versionKey() });
}

function saveTest() {
  if (!lab.shown || editor.isEdited()) throw new Error("A pytest case is made of a run, so run the edited attack first.");
  return save("save_test", "Save as a pytest case", `tests/test_${fileName("_")}.py`, { run: current().id });
}

$("#picker header button").onclick = () => $("#picker").close();
$("#guarded").onchange = ({ target }) => {
  if (working) target.checked = !target.checked;
  acting(() => switchVersion(target.checked))();
};
$("#versions").onchange = ({ target }) => {
  lab.chosen = target.value;
  if ($("#guarded").checked) acting(() => switchVersion(true))();
};
$("#run").onclick = acting(runDraft);
$("#learn").onclick = acting(learn);
$("#save-attack").onclick = acting(saveAttack);
$("#save-test").onclick = acting(saveTest);
