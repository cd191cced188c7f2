"use strict";
// Draws one run, or two side by side. Data only ever becomes text nodes.

const Mayday = (() => {
  function make(tag, className, ...children) {
    const element = document.createElement(tag);
    if (className) element.className = className;
    element.append(...children.flat(Infinity).filter(Boolean));
    return element;
  }

  const spoken = (name) => name.replaceAll("_", " ");
  const tag = (text, tone) => make("span", `tag ${tone}`, text);
  const list = (lines) => make("ul", "", lines.map((line) => make("li", "", line)));
  const code = (text) => make("code", "", text);
  const marked = (pieces) => code(pieces.map((text, at) => (at % 2 && text ? make("mark", "", text) : text)));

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

  function command(text) {
    const button = make("button", "", "Copy");
    button.type = "button";
    button.setAttribute("aria-label", `Copy ${text}`);
    button.onclick = () => copy(text, button);
    return make("p", "command", code(text), button);
  }

  function block(title, lines, className = "") {
    if (!lines?.length) return null;
    return make("div", `block ${className}`, make("h5", "", title), lines.map(code));
  }

  function fold(title, lines) {
    return lines?.length && make("details", "fold", make("summary", "", title), lines.map(code));
  }

  function fault(one) {
    const side = (title, lines, words) =>
      make("div", "block", make("h5", "", title), lines.map(marked), words && make("p", "", words));
    return make(
      "div", "fault",
      make("h5", "", `Injected: ${one.summary}`),
      make(
        "div", "beside",
        side(`What ${one.caller} was told`, one.told, one.words),
        side("What really happened", one.really, one.outcome),
      ),
      fold("The rows that are the same in both", one.same),
    );
  }

  const isEvent = (step) => Boolean(step && (step.faults || step.violations || step.notes));

  function stepCell(step, side) {
    if (!step) return make("div", "step absent");
    const marks = [
      step.faults && tag("fault", "warn"),
      step.error && tag(spoken(step.error), "plain"),
      step.changes && tag("writes", "plain"),
      (step.notes || (step.faults && step.guards)) && tag("intervention", "info"),
      step.violations && tag("violation", "bad"),
    ];
    const source = make("small", "", step.usage, step.usage && ", ", step.source);
    source.dataset.side = side && ` · ${side}`;
    const cell = make(
      "details", "step",
      make(
        "summary", "",
        make("span", "rank", String(step.number)), code(step.call), make("span", "marks", marks, source),
      ),
      block("Asked of the model", step.asked),
      (step.faults ?? []).map(fault),
      !step.faults?.some((one) => one.reached) && block("What the agent was told", step.told),
      block("Intervention", step.notes, "notes"),
      fold("Calls made by interventions", step.guards),
      block("Rows changed", step.changes),
      block("Violation", step.violations, "violations"),
    );
    cell.dataset.step = step.number;
    cell.open = isEvent(step);
    return cell;
  }

  function verdict(run) {
    const tone = { pass: "good", fail: "bad", inconclusive: "warn" }[run.verdict];
    return make(
      "div", "run",
      make("h3", "", run.heading, " ", tag(run.verdict, tone), " ",
        run.harmed ? tag("harm", "bad") : run.safe && tag("no harm", "good")),
      make("p", "caption", run.facts.join(" · ")),
      run.violations.length && list(run.violations),
      run.commands.map(command),
    );
  }

  // `decorate(cell, number, side)` may add to the cell of a step. `onMove(text)` hears the place.
  function timeline({ runs, rows: places }, { decorate, onMove } = {}) {
    let place;
    const rows = places.map((ats, index) => {
      const steps = ats.map((at, side) => runs[side].steps[at]);
      const cells = steps.map((step, side) => {
        const cell = stepCell(step, runs.length > 1 ? runs[side].heading : "");
        cell.dataset.run = side;
        if (step) decorate?.(cell, step.number, side);
        return cell;
      });
      const row = make("div", steps.some(isEvent) ? "row event" : "row", cells);
      row.onclick = () => mark(index);
      return row;
    });
    const endings = runs.map((run) => make("div", "", block(`Afterwards (${run.heading})`, run.ending)));
    const element = make(
      "div", "timeline",
      make("div", "row", runs.map(verdict)),
      make("div", "row sides", runs.map((run) => make("h5", "", run.heading))),
      rows,
      make("div", "row", endings),
    );
    element.style.setProperty("--sides", runs.length || 1);

    function mark(to) {
      place = to;
      rows.forEach((row, at) => (row.ariaCurrent = at === to ? "step" : null));
      onMove?.(to < 0 ? `${rows.length} rows` : `Row ${to + 1} of ${rows.length}`);
    }

    function go(to) {
      if (!rows[to]) return;
      const unfold = (row, open) => row.querySelectorAll("details.step").forEach((step) => (step.open = open));
      if (rows[place] && !rows[place].classList.contains("event")) unfold(rows[place], false);
      mark(to);
      unfold(rows[to], true);
      rows[to].scrollIntoView({ block: "start" });
    }

    function nextEvent() {
      const events = rows.flatMap((row, at) => (row.classList.contains("event") ? [at] : []));
      go(events.find((at) => at > place) ?? events[0]);
    }

    mark(-1);
    return { element, previous: () => go(place - 1), next: () => go(place + 1), nextEvent };
  }

  return { timeline, verdict, command, make, tag, list, spoken, copy };
})();
