// The labelling widget. It holds the next rows and answers a key at once, without asking the server.
// Each answer names the row that was showing, and waits in the browser's storage until the server has it.

const CLASS_KEYS = [..."1234567890qwetiopadfghjklm"];
const MOST_LARGE_KEYS = 6;
const RESEND_MS = 2000;
// The server holds rows for a minute. An open page renews that, until nobody has touched it for a while.
const RENEW_MS = 20_000;
const BLOCKED_RENEW_MS = 4000;
const IDLE_MS = 15 * 60_000;

// As in text/languages.py: unless these are set apart, a right-to-left line moves their `@` to their end.
const LEFT_TO_RIGHT_PIECE = /([@#]\w+(?![\p{L}\p{N}_])|https?:\/\/[!-~]+)/u;

function element(tag, css, ...children) {
  const node = document.createElement(tag);
  node.className = css;
  node.append(...children.filter((child) => child || child === 0));
  return node;
}

class Outbox {
  constructor(prefix) {
    this.prefix = prefix;
    this.events = Object.keys(localStorage)
      .filter((key) => key.startsWith(prefix))
      .map((key) => JSON.parse(localStorage[key]))
      .sort((one, other) => one.order - other.order);
  }

  add(event) {
    const order = Math.max(Date.now(), (this.events.at(-1)?.order ?? 0) + 1);
    const stamped = { ...event, order, token: crypto.getRandomValues(new Uint32Array(4)).join("-") };
    this.events.push(stamped);
    try {
      localStorage[this.prefix + stamped.token] = JSON.stringify(stamped);
    } catch {
      // Storage is full or forbidden; the answer still waits in memory.
    }
    return stamped.token;
  }

  settle(tokens) {
    tokens.forEach((token) => localStorage.removeItem(this.prefix + token));
    const before = this.events.length;
    this.events = this.events.filter((event) => !tokens.includes(event.token));
    return this.events.length < before;
  }
}

// A note that has not been sent with an answer yet. It outlasts Back and a reload, and goes with the tab.
class DraftNotes {
  constructor(prefix) {
    this.prefix = prefix;
  }

  get(row) {
    return row.note ?? sessionStorage.getItem(this.prefix + row.position) ?? "";
  }

  set(row, note) {
    row.note = note;
    try {
      sessionStorage.setItem(this.prefix + row.position, note);
    } catch {
      // Storage is full or forbidden; the row still has its note.
    }
  }

  sent(row) {
    row.note = this.get(row);
    sessionStorage.removeItem(this.prefix + row.position);
  }
}

class Labeller {
  constructor(root) {
    this.root = root;
    this.sentAt = 0;
    this.touchedAt = Date.now();
    this.onKey = (event) => this.press(event);
    this.onLeave = (event) => this.outbox.events.length && event.preventDefault();
    window.addEventListener("keydown", this.onKey, true);
    window.addEventListener("beforeunload", this.onLeave);
    // A closed drop-down keeps the focus, and would take the next key as a search.
    this.dropDowns = new MutationObserver((changes) => {
      const focused = document.activeElement;
      if (changes.some(({ target }) => target === focused) && focused.matches("[role=combobox][aria-expanded=false]")) this.takeKeys();
    });
    this.dropDowns.observe(document.body, { subtree: true, attributeFilter: ["aria-expanded"] });
    this.timer = setInterval(() => (root.isConnected ? this.send() : this.close()), 250);
  }

  close() {
    window.removeEventListener("keydown", this.onKey, true);
    window.removeEventListener("beforeunload", this.onLeave);
    this.dropDowns.disconnect();
    clearInterval(this.timer);
  }

  receive(data, post) {
    if (this.data?.outbox !== data.outbox) Object.assign(this, { outbox: new Outbox(data.outbox), notes: new DraftNotes(data.outbox) });
    if (this.data?.queue !== data.queue) {
      Object.assign(this, { rows: [], at: 0, done: [], undone: [], passed: new Set(), outcome: null });
      this.outbox.events.forEach((event) => event.rows?.forEach((row) => this.passed.add(row.position)));
      this.clear();
      this.takeKeys();
    }
    const isNew = JSON.stringify(data) !== JSON.stringify(this.data);
    Object.assign(this, { data, post, heardAt: Date.now() });
    const answered = this.outbox.events.filter((event) => event.token in data.outcomes);
    const settled = this.outbox.settle(data.handled);
    if (settled) this.sentAt = 0;
    this.merge(data.rows);
    answered.forEach((event) => this.follow(event, data.outcomes[event.token]));
    this.send();
    if ((isNew || settled) && !this.writing) this.draw();
  }

  // The row on the screen never changes but by a key.
  merge(fresh) {
    const staying = this.rows.filter((row, index) => index <= this.at || row.seen);
    const known = new Map(staying.map((row) => [row.position, row]));
    fresh.forEach((row) => known.has(row.position) && Object.assign(known.get(row.position), row));
    this.rows = [...staying, ...fresh.filter((row) => !known.has(row.position) && !this.passed.has(row.position))];
  }

  // What the server made of a key: mostly an undo or a redo of something that this page no longer remembers.
  follow(event, outcome) {
    if (event.rows && this.data.blind) return; // it would give away another person's answer
    this.outcome = outcome;
    const position = outcome.reopened ?? outcome.closed;
    if (position === null) return;
    const reopened = this.data.reopened.filter((row) => row.position === outcome.reopened);
    const others = (rows) => rows.filter((row) => row.position !== position);
    const behind = others(this.rows.slice(0, this.at));
    this.rows = [...behind, ...reopened, ...others(this.rows.slice(this.at))];
    this.passed[outcome.closed === null ? "delete" : "add"](position);
    this.moveTo(behind.length);
  }

  send() {
    const now = Date.now();
    const renewal = now - this.touchedAt > IDLE_MS ? Infinity : this.data.isBlocked ? BLOCKED_RENEW_MS : RENEW_MS;
    const isDue = this.outbox.events.length ? now - this.sentAt >= RESEND_MS : now - this.heardAt >= renewal;
    if (!isDue) return;
    this.sentAt = this.outbox.events.length ? now : 0;
    this.heardAt = now;
    this.post("outbox", { sent: now, events: this.outbox.events });
  }

  get row() {
    return this.rows[this.at];
  }

  clear() {
    Object.assign(this, { draft: {}, chosen: {}, together: new Set(), writing: false });
  }

  // The next task to ask about this row, with the classes that its parent's answer allows.
  get asking() {
    if (this.data.isLabelSet) return null;
    for (const [index, task] of this.data.tasks.entries()) {
      const allowed = index ? task.classes.filter(({ under }) => under.includes(this.draft[task.parent])) : this.firstChoices(task);
      if (!(task.name in this.draft) && allowed.length) return { task, allowed };
    }
    return null;
  }

  // A class that belongs under another of the parent's classes is offered with that change spelt out.
  // Blind, every class names its parent alike, or the ones that did not would give the row's away.
  firstChoices(task) {
    return task.classes.flatMap((choice) => {
      if (!task.parent) return [choice];
      const parent = choice.under.length === 1 && task.above[choice.under[0]];
      const stays = choice.under.includes(this.row.parent);
      const also = this.data.blind ? parent && `under ${parent.name}` : !stays && `moves it to ${parent.name}`;
      return stays || parent ? [{ ...choice, also, parentChange: !stays && parent }] : [];
    });
  }

  choose(choice) {
    const { task } = this.asking;
    if (choice.parentChange) this.chosen[task.parent] = choice.parentChange.value;
    this.draft[task.name] = choice.label;
    this.chosen[task.name] = choice.value;
    if (!this.asking) this.commit("label");
  }

  // A label set starts from the labels that the row has. Nothing is stored until Enter.
  isOn(task) {
    return (this.draft[task.name] ?? (this.row.given ?? this.row.labels)?.[task.name]) === 1;
  }

  get toggles() {
    return this.data.tasks.map((task, index) => {
      const on = this.isOn(task);
      return { keys: [CLASS_KEYS[index]], name: task.name, colour: task.colour, on, run: () => (this.draft[task.name] = Number(!on)) };
    });
  }

  saveToggles() {
    for (const task of this.data.tasks) {
      this.draft[task.name] = Number(this.isOn(task));
      this.chosen[task.name] = task.classes[this.draft[task.name]].value;
    }
    this.commit("label");
  }

  // A skip or an 'unsure' is about the whole row, and drops the keys that were pressed for it so far.
  commit(kind) {
    const answered = kind === "label";
    const others = answered ? this.row.similar.filter((row) => this.together.has(row.position)) : [];
    const rows = [this.row, ...others].map(({ position, id }) => ({ position, id }));
    this.notes.sent(this.row);
    const follows = answered && this.row.suggestion && Object.entries(this.row.guess).every(([task, label]) => this.draft[task] === label);
    const accepted = follows ? this.row.suggestion.run : null;
    const token = this.outbox.add({ kind, rows, labels: answered ? this.chosen : {}, note: this.row.note, review: this.data.review, accepted });
    this.done.push({ token, row: this.row, rows, before: this.row.given, given: answered ? this.draft : this.row.given });
    this.undone = [];
    this.apply(this.done.at(-1));
  }

  apply(step) {
    step.row.given = step.given;
    step.rows.forEach(({ position }) => this.passed.add(position));
    this.moveTo(this.rows.indexOf(step.row) + 1);
    while (this.row && !this.row.seen && this.passed.has(this.row.position)) this.rows.splice(this.at, 1);
  }

  moveTo(index) {
    this.at = Math.max(0, Math.min(index, this.rows.length));
    this.clear();
  }

  undo() {
    if (Object.keys(this.draft).length) return this.clear();
    const step = this.done.pop();
    this.outbox.add({ kind: "undo", of: step?.token });
    // Past what this page remembers, the server alone knows the order in which to redo.
    if (!step) return (this.undone = []);
    this.undone.push(step);
    step.row.given = step.before;
    step.rows.forEach(({ position }) => this.passed.delete(position));
    this.moveTo(this.rows.indexOf(step.row));
  }

  redo() {
    const step = this.undone.pop();
    this.outbox.add({ kind: "redo", of: step?.token });
    if (!step) return;
    this.done.push(step);
    this.apply(step);
  }

  toggle(rows) {
    const all = rows.every((row) => this.together.has(row.position));
    rows.forEach((row) => this.together[all ? "delete" : "add"](row.position));
  }

  get commands() {
    const always = [
      { keys: ["b", "ArrowLeft"], name: "Back", run: () => this.moveTo(this.at - 1) },
      { keys: ["u", "z"], name: "Undo", run: () => this.undo() },
      { keys: ["y"], name: "Redo", run: () => this.redo() },
    ];
    if (!this.row) return { classes: [], others: always };
    const { task, allowed } = this.asking ?? { allowed: [] };
    const classes = allowed.map((choice, index) => ({ keys: [choice.digit ?? CLASS_KEYS[index]], ...choice, run: () => this.choose(choice) }));
    const standing = allowed.find((choice) => choice.label === (this.row.given ?? this.row.labels)?.[task.name]);
    const copies = this.row.similar.filter((row) => row.copy);
    const others = [
      this.data.isLabelSet && { keys: ["Enter"], name: this.toggles.some(({ on }) => on) ? "Save these labels" : "Save with no label", run: () => this.saveToggles() },
      standing && { keys: ["Enter"], name: "Keep the label", run: () => this.choose(standing) },
      { keys: ["s", "ArrowRight"], name: "Skip", run: () => this.commit("skip") },
      { keys: ["x", "?"], name: "Unsure", run: () => this.commit("unsure") },
      { keys: ["n"], name: "Note", run: () => (this.writing = true) },
      copies.length && { keys: ["v"], name: "With its copies", run: () => this.toggle(copies) },
    ];
    return { classes: this.data.isLabelSet ? this.toggles : classes, others: [...others.filter(Boolean), ...always] };
  }

  press(event) {
    const typing = event.target.closest?.("input:not([type=checkbox]), textarea, [role=dialog], [role=listbox]");
    const activating = event.key === "Enter" && event.target.closest?.("a, button, summary");
    if (!this.root.isConnected || typing || activating || event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
    const key = /^Digit\d$/.test(event.code) ? event.code.slice(-1) : event.key.length === 1 ? event.key.toLowerCase() : event.key;
    const command = Object.values(this.commands).flat().find(({ keys }) => keys.includes(key));
    if (!command) return;
    event.preventDefault();
    event.stopPropagation();
    this.takeKeys();
    this.run(command);
  }

  // Whatever led here still has the focus, and would swallow Enter.
  takeKeys() {
    if (document.activeElement?.matches("a, button, summary, [role=combobox]")) document.activeElement.blur();
  }

  run(command) {
    Object.assign(this, { outcome: null, touchedAt: Date.now() });
    command.run();
    this.draw();
    this.send();
  }

  button(command, css) {
    const key = command.keys[0] && element("kbd", "", command.keys[0]);
    const name = element("span", "", this.dot(command), command.name);
    const also = command.also && element("small", "hv-quiet", command.also);
    // In front of a name that starts with a number, the key's digit would read as part of it.
    const node = /^\d/.test(command.name) ? element("button", `${css} key-last`, element("div", "", name, also), key) : element("button", css, key, element("div", "", name, also));
    node.title = command.name;
    if ("on" in command) node.setAttribute("aria-pressed", command.on);
    node.onclick = () => this.run(command);
    return node;
  }

  dot({ colour }) {
    if (!colour) return null;
    const dot = element("i", "");
    dot.style.background = colour;
    return dot;
  }

  chips(labels) {
    if (this.data.isLabelSet) {
      const on = this.data.tasks.filter(({ name }) => labels?.[name] === 1);
      const none = this.data.tasks.some(({ name }) => labels?.[name] === 0) ? [{ name: "none" }] : [];
      return (on.length ? on : none).map((label) => element("span", "hv-chip", this.dot(label), label.name));
    }
    const classes = this.data.tasks.map((task) => task.classes.find(({ label }) => label === labels?.[task.name])).filter(Boolean);
    return classes.map((choice) => element("span", "hv-chip", this.dot(choice), choice.name));
  }

  text(content, css, direction = "auto") {
    const pieces = direction === "rtl" ? content.split(LEFT_TO_RIGHT_PIECE) : [content.trim() ? content : "(empty text)"];
    const isolated = (piece, index) => (index % 2 ? Object.assign(element("bdi", "", piece), { dir: "ltr" }) : piece);
    const node = element("div", `hv-text ${css}`, ...pieces.map(isolated));
    node.dir = direction;
    return node;
  }

  context(turns) {
    const lines = turns.flatMap((turn) => [element("small", "", turn.heading), this.text(turn.text, "", turn.direction)]);
    return lines.length ? element("div", "hv-context", ...lines) : null;
  }

  noteField() {
    const field = element("input", "hv-note");
    Object.assign(field, { value: this.notes.get(this.row), placeholder: "A note, stored with your next key. Enter closes it.", maxLength: 2000 });
    field.setAttribute("aria-label", "Note");
    field.oninput = () => this.notes.set(this.row, field.value);
    field.onblur = () => (this.writing = false);
    field.addEventListener("keydown", (event) => ["Enter", "Escape"].includes(event.key) && field.blur());
    return field;
  }

  card() {
    const row = this.row;
    if (!row) {
      const finished = !this.outbox.events.length && !this.data.rows.length;
      return element("div", "hv-card empty", element("p", "hv-lead", finished ? this.data.whenEmpty : "Fetching the next rows\u2026"));
    }
    row.seen = true;
    const facts = [[this.data.isLabelSet ? "Labels" : "Label", row.labels], [row.suggestion ? "Suggested" : "Model", row.guess], ["Your answer", row.given], ["So far", this.data.isLabelSet ? null : this.draft]]
      .map(([name, labels]) => [name, this.chips(labels)])
      .filter(([, chips]) => chips.length)
      .map(([name, chips]) => element("span", "", element("span", "hv-quiet", `${name} `), ...chips));
    const card = element(
      "div",
      this.data.hasContext ? "hv-card with-context" : "hv-card",
      element("div", "hv-quiet", [row.id, row.split, row.reason].filter(Boolean).join(" \u00b7 ")),
      row.context.length ? element("div", "hv-earlier", this.context(row.context)) : null,
      this.text(row.text, "hv-big", row.direction),
      element("div", "hv-facts", ...facts),
      row.votes ? element("div", "hv-quiet", row.votes) : null,
      row.suggestion?.reply && this.text(row.suggestion.reply, "hv-quiet"),
    );
    card.dataset.row = row.id;
    return card;
  }

  similar() {
    const rows = this.row.similar.map((row) => {
      const box = Object.assign(element("input", ""), { type: "checkbox", checked: this.together.has(row.position) });
      box.onchange = () => this.toggle([row]);
      const about = element("div", "hv-quiet", `${row.copy ? "Copy" : "Similar"} in ${row.split} `, ...this.chips(row.labels));
      return element("label", "hv-similar", box, element("div", "", this.context(row.context), this.text(row.text, "", row.direction), about));
    });
    const history = this.row.history.map((line) => element("div", "hv-quiet", line));
    return [
      rows.length && element("div", "", element("h4", "", "Tick any to give them the same label"), ...rows),
      history.length && element("div", "", element("h4", "", "History"), ...history),
    ].filter(Boolean);
  }

  // Taking back more than one key press needs a click, which no run of keys can give by accident.
  told({ message, ask_to_undo: version }) {
    const confirm = version && this.button({ keys: [], name: "Undo all of it", run: () => this.outbox.add({ kind: "undo", of: version }) }, "hv-go");
    const notice = element("p", `hv-notice ${version ? "warn" : ""}`, message, confirm);
    notice.role = "status";
    return notice;
  }

  draw() {
    const { classes, others } = this.commands;
    const waiting = this.outbox.events.length;
    const saved = element("span", waiting ? "hv-unsaved" : "hv-saved", waiting ? `${waiting} not saved yet` : "All saved");
    const field = this.row && (this.writing || this.notes.get(this.row)) ? this.noteField() : null;
    const asked = this.row && this.asking && this.data.tasks.length > 1 ? element("b", "", `${this.asking.task.name}?`) : null;
    const writing = this.writing;
    this.root.replaceChildren(
      element("div", "hv-status", element("span", "hv-quiet", this.data.status), saved),
      ...(this.data.problem ? [element("p", "hv-notice bad", this.data.problem)] : []),
      this.card(),
      element("div", classes.length > MOST_LARGE_KEYS ? "hv-keys dense" : "hv-keys", asked, ...classes.map((command) => this.button(command, "hv-class"))),
      element("div", "hv-keys", ...others.map((command) => this.button(command, "")), field),
      ...(this.outcome ? [this.told(this.outcome)] : []),
      ...(this.row ? this.similar() : []),
    );
    if ((this.writing = writing)) field.focus();
  }
}

export default function ({ data, parentElement, setStateValue }) {
  let root = parentElement.querySelector(":scope > .hv-labeller");
  if (!root) {
    root = parentElement.appendChild(element("div", "hv hv-labeller"));
    root.labeller = new Labeller(root);
  }
  root.labeller.receive(data, setStateValue);
}
