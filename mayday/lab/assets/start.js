// Each screen has an address, so Back, Forward and reloading work, and none of them makes a run.

function go(hash) {
  if (hash !== location.hash) history.pushState(null, "", hash);
  return route();
}

async function route() {
  const hash = location.hash, place = new URLSearchParams(hash.slice(1));
  let screen = "bench";
  if (place.get("run")) {
    const shown = await api("show", { run: place.get("run"), beside: place.get("beside") ?? "" });
    if (hash !== location.hash) return;
    drawRuns(shown);
    $("#to-bench").href = hash;
  } else if (place.has("edit") && lab.unrun && !lab.shown) {
    drawUnrun();
    $("#to-bench").href = hash;
  } else if (place.has("campaign")) {
    screen = "campaign";
    await lookAtCampaign();
    watchSoon();
  } else {
    screen = "open";
    drawCatalog(await api("catalog"));
  }
  if (hash !== location.hash) return;
  for (const name of ["bench", "open", "campaign"]) {
    $(`#${name}`).hidden = name !== screen;
    $(`#to-${name}`).ariaCurrent = name === screen ? "page" : null;
  }
  $("#to-bench").hidden = !(lab.shown || lab.unrun);
  scrollTo(0, 0);
}

window.onpopstate = () => {
  report(null);
  showingWork(route);
};

showingWork(async () => {
  const about = (lab.about = await api("about"));
  $("#who").textContent = `${about.agent} in the ${about.world} world`;
  $("#guide-switch").ariaPressed = String(about.is_guided);
  await lookAtCampaign();
  watchSoon();
  const [task] = about.first_task;
  if (location.hash || !about.is_free || about.has_paths || !task) return route();
  const { run } = await api("open", { kind: "task", key: task.key, version: about.version });
  history.replaceState(null, "", run ? `#run=${run}` : "#open");
  await route();
});
