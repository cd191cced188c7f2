// Leads a newcomer from a good run to a repair. What it says follows from the runs that are shown.

const STAGES = ["Break a step", "Learn a repair", "Switch it on", "Keep the attack"];

// Gives the stage, what to say, and perhaps a button's text and its action.
function advice() {
  const side = current(), at = lab.shown.sides.length - 1, own = lab.campaign.own;
  if (side.verdict === "inconclusive") return [0, "This run proves nothing. Mend the attack, or break a step."];
  if (side.verdict === "pass" && !side.faulted) {
    const step = side.first_write;
    if (!step) return [0, "Here are the agent's calls. Press Break beside one, and choose what goes wrong."];
    const told = `With no fault, all goes well. At step ${step} the agent writes to the books. What if that write is saved, but its reply never arrives?`;
    return [0, told, `Break step ${step}`, () => pick(at, step)];
  }
  if (side.guarded && side.verdict === "pass") {
    if (!bareTwin()) return [2, "The agent survives this with the version on. Would it without?", "Switch it off", () => switchVersion(false)];
    if (bareTwin().verdict !== "fail") return [0, "The agent does not need the version for this fault. Break another step."];
    if (!$("#saved").hidden) return [4, "Saved. Next, break another step, open a bundled attack, or start the lab on your own agent with --world and --agent."];
    const told = "The same agent meets the same fault, and the version keeps it from harm. Save the attack to test it from now on.";
    return [3, told, "Save the attack", saveAttack];
  }
  if (side.verdict !== "fail") return [0, "This fault did no harm here. Break another step, or the same step in another way."];
  const version = learned() || (!own && lab.campaign.versions.find((one) => one.note));
  if (version && lab.shown.versions[at]?.key !== version.key) {
    return [2, `A repair has been learned: ${version.name}. Run the same attack under it.`, "Switch it on", () => {
      $("#versions").value = version.key;
      return switchVersion(true);
    }];
  }
  if (own?.running) {
    const told = `MAYDAY is trying guards against this attack, and checking that they lose no good work. ${own.lines.at(-1) ?? ""}`;
    return [1, told, "Watch the campaign", () => go("#campaign")];
  }
  if (own && !version && lab.learnsFrom === lab.shown.text) {
    return [1, "The campaign ended with no repair.", "See why", () => go("#campaign")];
  }
  const seen = side.guarded ? "This version does not repair this attack." : "Below, compare what the agent was told with what really happened.";
  return [1, `${seen} MAYDAY can learn a repair from this failure, with no change to the agent's code.`, "Learn a repair", learn];
}

function drawGuide() {
  const guide = $("#guide"), side = current();
  guide.hidden = $("#guide-switch").ariaPressed !== "true" || !side || side.recorded;
  $(".break.suggested")?.classList.remove("suggested");
  if (guide.hidden) return;
  const [stage, told, label, action] = advice();
  fill($("ol", guide), STAGES.map((name, at) => {
    const item = make("li", at < stage ? "done" : "", name);
    if (at === stage) item.ariaCurrent = "step";
    return item;
  }));
  if ($("p", guide).textContent !== told) $("p", guide).textContent = told;
  Object.assign($("button", guide), { hidden: !label, onclick: acting(action) });
  if ($("button", guide).textContent !== label) $("button", guide).textContent = label ?? "";
  if (stage === 0 && label) {
    $(`.step[data-run="${lab.shown.sides.length - 1}"][data-step="${side.first_write}"] .break`)?.classList.add("suggested");
  }
}

$("#guide-switch").onclick = ({ target }) => {
  target.ariaPressed = String(target.ariaPressed !== "true");
  drawGuide();
};
