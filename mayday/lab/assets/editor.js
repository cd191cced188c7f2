// The attack's YAML. Its lines are drawn behind the text, with their numbers and any mistake.

const editor = (() => {
  const area = $("#yaml");
  let asRun = "", wrongLine = 0, timer;

  function draw() {
    const lines = area.value.split("\n");
    const wrong = Math.min(wrongLine, lines.length);
    fill($("#lines"), lines.map((text, at) => make("div", at + 1 === wrong ? "wrong" : "", text || " ")));
  }

  function say(text, tone) {
    $("#checked").className = tone;
    $("#checked").textContent = text;
    area.ariaInvalid = String(tone === "bad");
  }

  function showCheck({ mistake, settings }) {
    wrongLine = mistake?.line ?? 0;
    draw();
    if (mistake) return say(`${mistake.line ? `Line ${mistake.line}: ` : ""}${mistake.message}`, "bad");
    say(isEdited() ? "Well formed, and not run yet." : "Edit it, and run it again.", isEdited() ? "good" : "plain");
    const open = [...$("#settings").children].filter((one) => one.open).map((one) => one.dataset.kind);
    fill($("#settings"), Object.entries(settings).map(([kind, known]) => {
      const rows = Object.entries(known).map(([name, about]) =>
        make("p", "", make("code", "", name), ` ${about.replaceAll("`", "")}`));
      const fold = make("details", "", make("summary", "", `Settings of ${kind}`), rows);
      fold.dataset.kind = kind;
      fold.open = open.includes(kind);
      return fold;
    }));
  }

  async function check() {
    const text = area.value;
    const checked = await api("check", { text }).catch((error) => ({ failed: error.message }));
    if (text !== area.value) return;
    if (checked.failed) say(`Not checked: ${checked.failed}`, "plain");
    else showCheck(checked);
  }

  function changed(wait) {
    draw();
    clearTimeout(timer);
    timer = setTimeout(check, wait);
  }

  function offerBack(edits) {
    $("#restore").hidden = false;
    $("#restore").onclick = () => {
      area.value = edits;
      $("#restore").hidden = true;
      changed(0);
    };
  }

  const isEdited = () => area.value !== asRun;
  area.oninput = () => changed(400);
  area.onkeydown = (event) => {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) $("#run").onclick(event);
  };

  return {
    isEdited,
    text: () => area.value,
    // With `keepsEdits`, what the user has typed and not run stays.
    load(text, keepsEdits) {
      const edits = isEdited() && area.value !== text ? area.value : null;
      if (edits === null || !keepsEdits) {
        area.value = text;
        asRun = area.value;
        if (edits !== null) offerBack(edits);
      }
      wrongLine = 0;
      changed(0);
    },
    point(mistake) {
      showCheck({ mistake });
      $("#lines .wrong")?.scrollIntoView({ block: "nearest" });
    },
  };
})();
