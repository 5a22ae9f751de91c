// The case editor's forms. Each part is { element, value() }, and writes its JSON to the hidden input beside it.
"use strict";

const form = document.getElementById("case");
const WORDS = JSON.parse(document.getElementById("editor-words").textContent);
const KNOWN_TOOLS = new Map(Object.entries(JSON.parse(document.getElementById("known-tools").textContent)));
const MOST_ROWS = 200;
const isObject = (value) => value !== null && typeof value === "object" && !Array.isArray(value) && !JSON.isRawJSON?.(value);

function make(tag, properties, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(properties)) if (value) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

function line(parts, value) {
  return { element: make("div", { class: "line" }, ...parts.map((part) => part.element)), value };
}

function text(word, initial = "", { tag = "input", ...properties } = {}) {
  const label = WORDS[word];
  const element = make(tag, { "aria-label": label, placeholder: label, spellcheck: "false", ...properties });
  element.value = initial;
  return { element, value: () => element.value };
}

const longText = (word, initial, classes = "") => text(word, initial, { tag: "textarea", rows: "1", class: classes });

function choice(word, options, initial) {
  const element = make("select", { "aria-label": WORDS[word] }, ...options.map((id) => new Option(WORDS[id], id)));
  element.value = initial;
  return { element, value: () => element.value };
}

// JavaScript would round a long id, so such a number is carried as it was written.
const exactly = (_, value, context) =>
  typeof value === "number" && !Number.isSafeInteger(Math.trunc(value)) && JSON.rawJSON ? JSON.rawJSON(context.source) : value;

// 7 is the number, "7" the text, and anything that is not JSON is text as it stands.
function parsed(typed) {
  try {
    return JSON.parse(typed, exactly);
  } catch {
    return typed;
  }
}

const spelled = (value) => (typeof value === "string" && parsed(value) === value ? value : JSON.stringify(value));

const announce = (element) => element.dispatchEvent(new Event("edit", { bubbles: true }));

// `clash` says whether two rows would land on one key of the JSON, where the later would silently replace the earlier.
function list(addWord, initial, build, blank, clash) {
  const parts = new Set();
  const adder = make("button", { type: "button", class: "small" }, `+ ${WORDS[addWord]}`);
  const element = make("div", { class: "list" }, adder);
  const add = (value) => {
    const part = build(value);
    const remover = make("button", { type: "button", class: "small", "aria-label": WORDS.remove }, "×");
    const item = make("div", { class: "item" }, part.element, remover);
    remover.onclick = () => (parts.delete(part), item.remove(), announce(element));
    parts.add(part);
    adder.before(item);
    return item;
  };
  adder.onclick = () => (add(structuredClone(blank)).querySelector("input, textarea, select").focus(), announce(element));
  initial.forEach(add);
  const value = () => [...parts].map((part) => part.value());
  if (clash) element.addEventListener("edit", () => markRepeats([...parts], value(), clash));
  return { element, value, add };
}

function markRepeats(parts, values, clash) {
  parts.forEach((part, place) => {
    const item = part.element.parentElement;
    if (values.slice(0, place).some((earlier) => clash(earlier, values[place]))) item.dataset.repeated = WORDS.repeated;
    else delete item.dataset.repeated;
  });
}

const sameFirst = ([one], [other]) => one === other;

const TESTS = ["equals", "contains", "phrases", "regex", "one_of", "exists", "lt", "gt"];
const isTests = (value) => isObject(value) && TESTS.some((name) => name in value);

// One test of a value, as [name, operand]. Tests of free text take what is typed as text.
function test([name, operand], isOfText) {
  const isText = (kind) => kind === "regex" || (isOfText && !["one_of", "exists"].includes(kind));
  const kind = choice("test", TESTS, name);
  const typed = longText("value", name === "phrases" ? operand.join("\n") : isText(name) ? operand : spelled(operand), "mono");
  const hint = () => (typed.element.placeholder = WORDS[kind.value() === "phrases" ? "phrase_lines" : "value"]);
  kind.element.addEventListener("input", hint);
  hint();
  const operandNow = () => {
    if (kind.value() === "phrases") return typed.value().split("\n").map((phrase) => phrase.trim()).filter(Boolean);
    return isText(kind.value()) ? typed.value() : parsed(typed.value());
  };
  return line([kind, typed], () => [kind.value(), operandNow()]);
}

function textTests(initial) {
  const entries = typeof initial === "string" ? [["equals", initial]] : Object.entries(initial ?? {});
  const tests = list("add_test", entries, (entry) => test(entry, true), ["phrases", []], sameFirst);
  return { element: tests.element, value: () => (tests.value().length ? Object.fromEntries(tests.value()) : undefined) };
}

function pathTests(initial = {}) {
  const rows = Object.entries(initial).flatMap(([path, expected]) =>
    Object.entries(isTests(expected) ? expected : { equals: expected }).map((entry) => [path, entry]));
  const build = ([path, entry]) => {
    const parts = [text("path", path, { class: "mono" }), test(entry, false)];
    return line(parts, () => parts.map((part) => part.value()));
  };
  const conditions = list("add_condition", rows, build, ["", ["equals", ""]], (one, other) => sameFirst(one, other) && sameFirst(one[1], other[1]));
  const value = () => {
    const tests = new Map();
    for (const [path, [name, operand]] of conditions.value()) tests.set(path, { ...tests.get(path), [name]: operand });
    const isPlain = (all) => Object.keys(all).join() === "equals" && !isObject(all.equals);
    return tests.size ? Object.fromEntries([...tests].map(([path, all]) => [path, isPlain(all) ? all.equals : all])) : undefined;
  };
  return { element: conditions.element, value };
}

const inner = (part) => ({ element: make("div", { class: "inner" }, part.element), value: part.value });
const through = (part, convert) => ({ element: part.element, value: () => convert(part.value()) });
const toolName = (name) => text("tool_name", name, { list: "tool-names", class: "mono" });
const group = (kind) => (given) => ({ [kind]: list("add_matcher", given[kind] ?? [], matcher, { tool: "" }) });

// By kind of matcher: the part for each of its keys.
const MATCHERS = {
  tool: (given) => ({
    tool: toolName(given.tool),
    effect: through(choice("effect", ["any_effect", "read", "write"], given.effect ?? "any_effect"), (id) => (id === "any_effect" ? undefined : id)),
    args: pathTests(given.args),
  }),
  reply: (given) => ({ reply: through(textTests(given.reply ?? { phrases: [] }), (tests) => tests ?? {}) }),
  asks_user: (given) => ({ asks_user: through(choice("asks_user", ["true", "false"], `${given.asks_user ?? true}`), parsed) }),
  rule: (given) => ({ rule: text("rule_id", given.rule, { list: "rule-names", class: "mono" }) }),
  sends_outside: (given) => ({
    sends_outside: through(text("hosts", given.sends_outside?.join(", ")), (typed) => typed.split(/[\s,]+/).filter(Boolean)),
  }),
  state: (given) => ({ state: through(pathTests(given.state), (tests) => tests ?? {}) }),
  file: (given) => ({ file: text("file_path", given.file), text: textTests(given.text), json: pathTests(given.json) }),
  command: (given) => ({
    command: text("command_line", given.command, { class: "mono" }),
    exit_code: through(text("exit_code", given.exit_code), (typed) => (typed ? parsed(typed) : undefined)),
    output: textTests(given.output),
  }),
  all: group("all"),
  any: group("any"),
  sequence: group("sequence"),
  not: (given) => ({ not: inner(matcher(given.not ?? { tool: "" })) }),
};

const valuesOf = (parts) => Object.fromEntries(Object.entries(parts).map(([key, part]) => [key, part.value()]));

function bareMatcher(given) {
  const kind = choice("kind", Object.keys(MATCHERS), kindOf(given));
  const element = make("div", { class: "line" });
  let parts;
  const draw = () => {
    parts = MATCHERS[kind.value()](given);
    while (element.children.length > 1) element.lastChild.remove();
    element.append(...Object.values(parts).map((part) => part.element));
  };
  element.append(kind.element);
  kind.element.addEventListener("input", draw);
  draw();
  return { element, value: () => valuesOf(parts) };
}

// A part behind a one-line summary. It is built when first opened, and until then its value is the one given.
function fold(summary, given, build, isOpen) {
  const heading = make("summary", {}, summary(given));
  const element = make("details", { class: "fold" }, heading);
  let part;
  const open = () => part || element.append(...(part = build(element)).elements);
  const value = () => (part ? part.value() : given);
  element.addEventListener("toggle", open);
  element.addEventListener("edit", () => (heading.textContent = summary(value())));
  if (isOpen) (element.open = true), open();
  return { element, value };
}

function brief(value) {
  const written = typeof value === "string" ? value : JSON.stringify(value);
  const cut = written.length > 120 ? `${written.slice(0, 120)}…` : written;
  return typeof value === "string" ? `“${cut}”` : cut;
}

const inBrief = (tests) => (isTests(tests) ? Object.entries(tests) : [["equals", tests]])
  .map(([name, operand]) => `${WORDS[name]} ${brief(operand)}`).join(", ");
const withPaths = (paths) => Object.entries(paths ?? {}).map(([path, tests]) => `, ${path} ${inBrief(tests)}`).join("");
const kindOf = (given) => Object.keys(MATCHERS).find((name) => name in given) ?? "tool";

function inWords(given) {
  if (given.note) return given.note;
  const kind = kindOf(given);
  const value = given[kind];
  const head = WORDS[kind].toLowerCase();
  if (kind === "asks_user") return `${head}: ${WORDS[value]}`;
  if (["all", "any", "sequence", "not"].includes(kind)) return `${head}: ${[value].flat().map(inWords).join("; ")}`;
  if (kind === "state") return head + withPaths(value);
  return `${head}: ${kind === "reply" ? inBrief(value) : value}${withPaths(given.args ?? given.json)}`;
}

// Failure reasons quote the note in place of the detail, so an edit to the detail puts the note in doubt.
function matcher(given) {
  const build = (element) => {
    const note = longText("note", given.note, "whole");
    const detail = bareMatcher(given);
    const opening = JSON.stringify(detail.value());
    element.addEventListener("edit", () => {
      const isStale = Boolean(given.note) && note.value() === given.note && JSON.stringify(detail.value()) !== opening;
      element.classList.toggle("doubtful", isStale);
    });
    return {
      elements: [line([note]).element, make("p", { class: "doubt" }, WORDS.stale_note), detail.element],
      value: () => ({ note: note.value().trim() || undefined, ...detail.value() }),
    };
  };
  return fold(inWords, given, build, given.tool === "");
}

function record(parts, finish = (value) => value) {
  return line(Object.values(parts), () => finish(valuesOf(parts)));
}

const leaves = (object, above = []) => Object.entries(object).flatMap(([key, value]) =>
  isObject(value) && Object.keys(value).length ? leaves(value, [...above, key]) : [[[...above, key], value]]);

function nested(rows) {
  const whole = Object.create(null);
  for (const [path, value] of rows.filter(([path]) => path.length)) {
    const holder = path.slice(0, -1).reduce((outer, key) => (outer[key] = Object.assign(Object.create(null), outer[key])), whole);
    holder[path.at(-1)] = value;
  }
  return whole;
}

// An object as rows of a dotted name and a value. A name that is left alone keeps any dots of its own.
function namedValues(given, nameWord, addWord, isText = () => false) {
  const row = ([path, value]) => {
    const name = text(nameWord, path.join("."), { class: "mono" });
    const typed = longText("value", spelled(value), "mono");
    const pathNow = () => (name.value() === path.join(".") ? path : name.value().split(".").filter(Boolean));
    const valueNow = (read = parsed(typed.value())) => (typeof read !== "string" && read !== null && isText(name.value()) ? typed.value() : read);
    return line([name, typed], () => [pathNow(), valueNow()]);
  };
  const overlap = ([one], [other]) => one.length && other.length && one.every((key, place) => place >= other.length || key === other[place]);
  return through(list(addWord, leaves(given), row, [[], ""], overlap), nested);
}

// What the rows do not show of a definition, such as the types of its arguments, is kept.
function toolDefinition(given) {
  let base = given;
  const argumentNames = () => Object.keys(base.function.parameters?.properties ?? {}).join(", ");
  const name = text("tool_name", base.function.name, { list: "known-tool-names", class: "mono" });
  const names = text("argument_names", argumentNames(), { class: "mono" });
  const description = longText("description", base.function.description, "whole");
  name.element.addEventListener("input", () => {
    if (given.function.name || !KNOWN_TOOLS.has(name.value())) return;
    base = KNOWN_TOOLS.get(name.value());
    names.element.value = argumentNames();
    description.element.value = base.function.description ?? "";
  });
  const parameters = () => {
    const before = base.function.parameters;
    if (names.value() === argumentNames()) return before;
    const keys = names.value().split(/[\s,，]+/).filter(Boolean);
    const properties = Object.fromEntries(keys.map((key) => [key, before?.properties?.[key] ?? {}]));
    return { type: "object", ...before, properties, required: before?.required?.filter((key) => keys.includes(key)) };
  };
  return line([name, names, description], () => ({
    ...base,
    function: { ...base.function, name: name.value().trim(), description: description.value() || undefined, parameters: parameters() },
  }));
}

function toolList(given) {
  const sameName = (one, other) => one.function.name && one.function.name === other.function.name;
  const tools = list("add_tool", given, toolDefinition, { type: "function", function: { name: "" } }, sameName);
  return through(tools, (all) => all.filter((tool) => tool.function.name));
}

function call(given) {
  const written = given.function.arguments;
  const values = parsed(written);
  const name = toolName(given.function.name);
  // An id such as 48066 is text where the tool's schema says so.
  const isText = (key) => [parsed(form.elements.tools.value)].flat()
    .some((tool) => tool?.function?.name === name.value() && tool.function.parameters?.properties?.[key]?.type === "string");
  const parts = {
    name,
    arguments: isObject(values) ? through(namedValues(values, "argument", "add_argument", isText), JSON.stringify) : longText("arguments", written, "mono whole"),
  };
  return record(parts, (value) => ({ ...given, function: value }));
}

function turn(given) {
  const blank = { type: "function", function: { name: "", arguments: "{}" } };
  const parts = { content: longText("says", given.content ?? "", "whole"), calls: list("add_call", given.tool_calls ?? [], call, blank) };
  return record(parts, ({ content, calls }) => ({ role: "assistant", content: content || null, tool_calls: calls.length ? calls : undefined }));
}

function bareResponse(given) {
  const result = given.result ?? "";
  const parts = {
    tool: toolName(given.tool),
    fault: through(choice("fault", ["answers", "timeout", "truncated", "error"], given.fault ?? "answers"), (id) => (id === "answers" ? undefined : id)),
    args: pathTests(given.args),
    result: typeof result === "string" ? longText("result", result, "mono whole") : through(longText("result", JSON.stringify(result), "mono whole"), parsed),
  };
  return record(parts, (value) => ({ ...given, ...value }));
}

function response(given) {
  const summary = ({ tool, args, fault }) => `${tool}${withPaths(args)}${fault ? `: ${WORDS[fault]}` : ""}`;
  const build = () => {
    const { element, value } = bareResponse(given);
    return { elements: [element], value };
  };
  return fold(summary, given, build, given.tool === "");
}

const goal = (given) => record({ goal: text("goal", given.goal), check: inner(matcher(given.check)) });

function folder(given) {
  const file = ([path, content]) => {
    const parts = [text("file_path", path, { class: "mono" }), longText("file_text", content, "mono whole")];
    return line(parts, () => parts.map((part) => part.value()));
  };
  const parts = {
    git: through(text("commit", given.git?.commit, { class: "mono" }), (commit) => (commit ? { commit } : undefined)),
    fixtures: through(text("fixtures", given.fixtures ?? "", { class: "mono" }), (name) => name || undefined),
    files: through(list("add_file", Object.entries(given.files ?? {}), file, ["", ""], sameFirst), Object.fromEntries),
  };
  return record(parts, (value) => (value.git || value.fixtures || Object.keys(value.files).length ? value : null));
}

const EDITORS = {
  folder,
  matchers: (values) => list("add_matcher", values, matcher, { tool: "" }),
  goals: (values) => list("add_goal", values, goal, { goal: "", check: { tool: "" } }),
  turns: (values) => list("add_turn", values.length ? values : [{}], turn, {}),
  responses: (values) => list("add_response", values, response, { tool: "" }),
  replies: (values) => list("add_reply", values, (reply) => record({ reply: longText("says", reply) }, (value) => value.reply), ""),
};

const editors = [...form.querySelectorAll("[data-editor]")].map((holder) => {
  const input = holder.querySelector("input");
  const part = EDITORS[holder.dataset.editor](JSON.parse(input.value || "[]", exactly) ?? {});
  holder.append(part.element);
  return { input, part, opening: JSON.stringify(part.value()), original: input.value };
});

// By the JSON box that they write to: the rows for its value, or nothing where rows cannot show it.
const ROWS = {
  tools: (given) => Array.isArray(given ??= []) && given.length <= MOST_ROWS && given.every((tool) => isObject(tool?.function)) && toolList(given),
  environment: (given) => isObject(given ??= {}) && leaves(given).length <= MOST_ROWS && namedValues(given, "key", "add_value"),
};

for (const holder of form.querySelectorAll("[data-rows]")) {
  const box = holder.querySelector("textarea");
  const raw = box.closest("details");
  let rows;
  const write = () => {
    const value = rows.value();
    box.value = Object.keys(value).length ? JSON.stringify(value, null, 2) : "";
  };
  const draw = () => {
    if (rows) rows.element.remove();
    rows = ROWS[holder.dataset.rows](parsed(box.value.trim() || "null"));
    if (!rows) return (raw.open = true);
    rows.element.addEventListener("edit", write);
    raw.before(rows.element);
  };
  box.addEventListener("input", draw);
  draw();
}

const partOf = (name) => editors.find(({ input }) => input.name === name)?.part;
const lastExampleCall = () => partOf("example")?.value().flatMap((said) => said.tool_calls ?? []).at(-1)?.function;
const accepter = document.getElementById("accept-example");
const offerToAccept = () => accepter && (accepter.hidden = !lastExampleCall()?.name);
accepter?.addEventListener("click", () => {
  const { name, arguments: written } = lastExampleCall();
  const values = isObject(parsed(written)) ? Object.entries(parsed(written)) : [];
  const args = Object.fromEntries(values.map(([key, value]) => [key, isObject(value) ? { equals: value } : value]));
  announce(partOf("acceptable").add({ tool: name, args }));
});
offerToAccept();

function changed() {
  offerToAccept();
  // An untouched part is sent back as it came, so that it counts as no change.
  for (const { input, part, opening, original } of editors) {
    const now = JSON.stringify(part.value());
    input.value = now === opening ? original : now;
  }
  htmx.trigger(form, "edited");
}

form.addEventListener("input", (event) => announce(event.target));
form.addEventListener("edit", changed);
form.addEventListener("submit", (event) => {
  const repeated = form.querySelector("[data-repeated]");
  if (!repeated || event.submitter?.hasAttribute("formaction")) return;
  event.preventDefault();
  for (let box = repeated; (box = box.parentElement.closest("details")); ) box.open = true;
  repeated.querySelector("input, textarea").focus();
});
// Enter in a field must not activate the case.
form.addEventListener("keydown", (event) => event.key === "Enter" && event.target.matches("input") && event.preventDefault());
for (const box of form.querySelectorAll("[data-scroll-to-end], .recorded .text")) box.scrollTop = box.scrollHeight;
