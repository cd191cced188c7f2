// Requests, questions and errors. Here and in every other script, data only ever becomes text nodes.

const { make, tag } = Mayday;
const $ = (selector, root = document) => root.querySelector(selector);
const token = new URLSearchParams(location.search).get("token");
const lab = {
  about: null,
  shown: null, // The runs on the screen.
  unrun: null, // The name of an attack that was opened with a mistake, and so has no run.
  campaign: null,
  learnsFrom: null, // The attack of the campaign that this tab started.
  chosen: null, // The version that the user picked from the list.
  paysForRuns: false,
};

class Cancelled extends Error {}

function button(text, action, className = "") {
  const element = make("button", className, text);
  element.type = "button";
  element.onclick = acting(action);
  return element;
}

function link(text, href, className = "") {
  const element = make("a", className, text);
  element.href = href;
  return element;
}

function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter(Boolean));
}

async function api(action, request = {}) {
  let response;
  try {
    response = await fetch(`/api/${action}`, {
      method: "POST",
      headers: { Authorization: `Bearer ${token}`, "Content-Type": "application/json" },
      body: JSON.stringify(request),
    });
  } catch {
    throw new Error("The lab does not answer. Start it again, and open its new address.");
  }
  if (!response.ok) throw new Error(await response.text());
  const reply = await response.json();
  if (reply.problem) throw new Error(reply.problem);
  if (!reply.question) return reply;
  const isRun = reply.agree === "cost" && action !== "learn";
  if (!(isRun && lab.paysForRuns)) {
    const [title, yes] = reply.agree === "cost" ? ["This may cost money", "Run"] : ["The file exists", "Replace"];
    await ask({ title, text: reply.question, yes, mayRemember: isRun });
    if (isRun) lab.paysForRuns = $("#asking [type=checkbox]").checked;
  }
  return api(action, { ...request, agreed: [...(request.agreed ?? []), reply.agree] });
}

// Gives what was typed, if `value` asks for that, and throws `Cancelled` if the user says no.
function ask({ title, text, yes, value, mayRemember }) {
  const dialog = $("#asking"), field = $("[type=text]", dialog);
  $("h2", dialog).textContent = title;
  $("p", dialog).textContent = text;
  $("#yes").textContent = yes;
  $("label", dialog).hidden = !mayRemember;
  field.hidden = value === undefined;
  field.value = value ?? "";
  dialog.returnValue = "";
  $("#yes").onclick = () => dialog.close("yes");
  $("#no").onclick = () => dialog.close();
  field.onkeydown = (event) => {
    if (event.key !== "Enter") return;
    event.preventDefault();
    dialog.close("yes");
  };
  dialog.showModal();
  (field.hidden ? $("#no") : field).focus();
  return new Promise((resolve, reject) => {
    dialog.onclose = () => (dialog.returnValue ? resolve(field.value) : reject(new Cancelled()));
  });
}

function report(error) {
  $("#problem p").textContent = error?.message ?? "";
  $("#problem").hidden = !error;
}

let working = 0;

async function showingWork(action) {
  const mark = (by) => {
    working += by;
    $("#busy").hidden = !working;
    document.body.ariaBusy = String(working > 0);
  };
  mark(1);
  try {
    await action();
  } catch (error) {
    if (!(error instanceof Cancelled)) report(error);
  } finally {
    mark(-1);
  }
}

// A second click while the first is at work does nothing, so that it cannot pay for a second run.
function acting(action) {
  return (event) => {
    event?.preventDefault();
    if (working) return;
    report(null);
    showingWork(action);
  };
}

$("#problem button").onclick = () => report(null);
