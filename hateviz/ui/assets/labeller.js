// The labelling widget. It holds the next rows and answers a key at once, without asking the server.
// Each answer names the row that was showing, and waits in the browser's storage until the server has it.

const CLASS_KEYS = [..."1234567890qwetiopadfghjklm"];
const MOST_LARGE_KEYS = 6;
const RESEND_MS = 2000;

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

class Labeller {
  constructor(root) {
    this.root = root;
    this.sentAt = 0;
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
    if (this.data?.outbox !== data.outbox) this.outbox = new Outbox(data.outbox);
    if (this.data?.queue !== data.queue) {
      Object.assign(this, { rows: [], at: 0, done: [], undone: [], passed: new Set() });
      this.outbox.events.forEach((event) => event.rows?.forEach((row) => this.passed.add(row.position)));
      this.clear();
      this.takeKeys();
    }
    Object.assign(this, { data, post });
    const reopened = this.outbox.events.some((event) => event.token === data.reopened?.token);
    if (this.outbox.settle(data.handled)) this.sentAt = 0;
    this.merge(data.rows, reopened && data.reopened.row);
    this.send();
    if (!this.writing) this.draw();
  }

  // The row on the screen never changes but by a key.
  merge(fresh, reopened) {
    const kept = this.rows.filter((row, index) => index <= this.at || row.seen);
    const known = new Map(kept.map((row) => [row.position, row]));
    fresh.forEach((row) => known.has(row.position) && Object.assign(known.get(row.position), row));
    this.rows = [...kept, ...fresh.filter((row) => !known.has(row.position) && !this.passed.has(row.position))];
    if (reopened) {
      const ahead = this.rows.slice(this.at).filter((row) => row.position !== reopened.position);
      this.rows = [...this.rows.slice(0, this.at), reopened, ...ahead];
      this.clear();
    }
  }

  send() {
    if (!this.outbox.events.length || Date.now() - this.sentAt < RESEND_MS) return;
    this.sentAt = Date.now();
    this.post("outbox", { key: this.data.outbox, sent: this.sentAt, events: this.outbox.events });
  }

  get row() {
    return this.rows[this.at];
  }

  clear() {
    Object.assign(this, { draft: {}, together: new Set(), note: "", writing: false });
  }

  // The next task to ask about this row, with the classes that its parent's answer allows.
  get asking() {
    for (const [index, task] of this.data.tasks.entries()) {
      const allowed = task.classes.filter((choice) => !index || choice.under.includes(this.draft[task.parent]));
      if (!(task.name in this.draft) && allowed.length) return { task, allowed };
    }
    return null;
  }

  choose(label) {
    this.draft[this.asking.task.name] = label;
    if (!this.asking) this.commit("label");
  }

  commit(kind) {
    const answered = Object.keys(this.draft).length > 0;
    const others = answered ? this.row.similar.filter((row) => this.together.has(row.position)) : [];
    const rows = [this.row, ...others].map(({ position, id }) => ({ position, id }));
    const token = this.outbox.add({ kind: answered ? "label" : kind, rows, labels: this.draft, note: this.note, review: this.data.review });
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
    if (!step) return;
    this.undone.push(step);
    step.row.given = step.before;
    step.rows.forEach(({ position }) => this.passed.delete(position));
    this.moveTo(this.rows.indexOf(step.row));
  }

  redo() {
    const step = this.undone.pop();
    if (!step) return;
    this.outbox.add({ kind: "redo", of: step.token });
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
    const { task, allowed } = this.asking;
    const classes = allowed.map((choice, index) => ({ keys: [choice.digit ?? CLASS_KEYS[index]], ...choice, run: () => this.choose(choice.label) }));
    const standing = allowed.find((choice) => choice.label === (this.row.given ?? this.row.labels)?.[task.name]);
    const copies = this.row.similar.filter((row) => row.copy);
    const others = [
      standing && { keys: ["Enter"], name: "Keep the label", run: () => this.choose(standing.label) },
      { keys: ["s", "ArrowRight"], name: "Skip", run: () => this.commit("skip") },
      { keys: ["x", "?"], name: "Unsure", run: () => this.commit("unsure") },
      { keys: ["n"], name: "Note", run: () => (this.writing = true) },
      copies.length && { keys: ["v"], name: "With its copies", run: () => this.toggle(copies) },
    ];
    return { classes, others: [...others.filter(Boolean), ...always] };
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
    command.run();
    this.draw();
    this.send();
  }

  button(command, css) {
    const node = element("button", css, command.keys[0] && element("kbd", "", command.keys[0]), this.dot(command), command.name);
    node.title = command.name;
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
    const classes = this.data.tasks.map((task) => task.classes.find(({ label }) => label === labels?.[task.name])).filter(Boolean);
    return classes.map((choice) => element("span", "hv-chip", this.dot(choice), choice.name));
  }

  text(content, css) {
    const node = element("div", `hv-text ${css}`, content.trim() ? content : "(empty text)");
    node.dir = "auto";
    return node;
  }

  noteField() {
    const field = element("input", "hv-note");
    Object.assign(field, { value: this.note, placeholder: "A note, stored with your next key. Enter closes it.", maxLength: 2000 });
    field.setAttribute("aria-label", "Note");
    field.oninput = () => (this.note = field.value);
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
    const facts = [["Label", row.labels], ["Model", row.guess], ["Your answer", row.given], ["So far", this.draft]]
      .map(([name, labels]) => [name, this.chips(labels)])
      .filter(([, chips]) => chips.length)
      .map(([name, chips]) => element("span", "", element("span", "hv-quiet", `${name} `), ...chips));
    const card = element(
      "div",
      "hv-card",
      element("div", "hv-quiet", [row.id, row.split, row.reason].filter(Boolean).join(" \u00b7 ")),
      this.text(row.text, "hv-big"),
      element("div", "hv-facts", ...facts),
    );
    card.dataset.row = row.id;
    return card;
  }

  similar() {
    const rows = this.row.similar.map((row) => {
      const box = Object.assign(element("input", ""), { type: "checkbox", checked: this.together.has(row.position) });
      box.onchange = () => this.toggle([row]);
      const about = element("div", "hv-quiet", `${row.copy ? "Copy" : "Similar"} in ${row.split} `, ...this.chips(row.labels));
      return element("label", "hv-similar", box, element("div", "", this.text(row.text, ""), about));
    });
    const history = this.row.history.map((line) => element("div", "hv-quiet", line));
    return [
      rows.length && element("div", "", element("h4", "", "Tick any to give them the same label"), ...rows),
      history.length && element("div", "", element("h4", "", "History"), ...history),
    ].filter(Boolean);
  }

  draw() {
    const { classes, others } = this.commands;
    const waiting = this.outbox.events.length;
    const saved = element("span", waiting ? "hv-unsaved" : "hv-saved", waiting ? `${waiting} not saved yet` : "All saved");
    const field = this.row && (this.writing || this.note) ? this.noteField() : null;
    const asked = this.row && this.data.tasks.length > 1 ? element("b", "", `${this.asking.task.name}?`) : null;
    const writing = this.writing;
    this.root.replaceChildren(
      element("div", "hv-status", element("span", "hv-quiet", this.data.status), saved),
      ...(this.data.problem ? [element("p", "hv-notice bad", this.data.problem)] : []),
      this.card(),
      element("div", classes.length > MOST_LARGE_KEYS ? "hv-keys dense" : "hv-keys", asked, ...classes.map((command) => this.button(command, "hv-class"))),
      element("div", "hv-keys", ...others.map((command) => this.button(command, "")), field),
      ...(this.row ? this.similar() : []),
    );
    if ((this.writing = writing)) field.focus();
  }
}

export default function ({ data, parentElement, setStateValue }) {
  let root = parentElement.querySelector(":scope > .hv-labeller");
  if (!root) {
    root = parentElement.appendChild(element("div", "hv hv-labeller hv-desk"));
    root.labeller = new Labeller(root);
  }
  root.labeller.receive(data, setStateValue);
}
