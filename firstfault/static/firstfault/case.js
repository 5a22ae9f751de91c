// The case editor's forms. Each part is { element, value() }, and writes its JSON to the hidden input beside it.
"use strict";

const form = document.getElementById("case");
const WORDS = JSON.parse(document.getElementById("editor-words").textContent);
const isObject = (value) => value !== null && typeof value === "object" && !Array.isArray(value);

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

// 7 is the number, "7" the text, and anything that is not JSON is text as it stands.
function parsed(typed) {
  try {
    const value = JSON.parse(typed);
    return typeof value === "number" && !Number.isSafeInteger(Math.trunc(value)) ? typed : value;
  } catch {
    return typed;
  }
}

const spelled = (value) => (typeof value === "string" && parsed(value) === value ? value : JSON.stringify(value));

function list(addWord, initial, build, blank) {
  const parts = new Set();
  const adder = make("button", { type: "button", class: "small" }, `+ ${WORDS[addWord]}`);
  const element = make("div", { class: "list" }, adder);
  const add = (value) => {
    const part = build(value);
    const remover = make("button", { type: "button", class: "small", "aria-label": WORDS.remove }, "×");
    const item = make("div", { class: "item" }, part.element, remover);
    remover.onclick = () => (parts.delete(part), item.remove(), changed());
    parts.add(part);
    adder.before(item);
    return item;
  };
  adder.onclick = () => (add(structuredClone(blank)).querySelector("input, textarea, select").focus(), changed());
  initial.forEach(add);
  return { element, value: () => [...parts].map((part) => part.value()) };
}

const TESTS = ["equals", "contains", "regex", "one_of", "exists", "lt", "gt"];
const isTests = (value) => isObject(value) && TESTS.some((name) => name in value);

// One test of a value, as [name, operand]. Tests of free text take what is typed as text.
function test([name, operand], isOfText) {
  const isText = (kind) => kind === "regex" || (isOfText && !["one_of", "exists"].includes(kind));
  const kind = choice("test", TESTS, name);
  const typed = longText("value", isText(name) ? operand : spelled(operand), "mono");
  return line([kind, typed], () => [kind.value(), isText(kind.value()) ? typed.value() : parsed(typed.value())]);
}

function textTests(initial) {
  const entries = typeof initial === "string" ? [["equals", initial]] : Object.entries(initial ?? {});
  const tests = list("add_test", entries, (entry) => test(entry, true), ["contains", ""]);
  return { element: tests.element, value: () => (tests.value().length ? Object.fromEntries(tests.value()) : undefined) };
}

function pathTests(initial = {}) {
  const rows = Object.entries(initial).flatMap(([path, expected]) =>
    Object.entries(isTests(expected) ? expected : { equals: expected }).map((entry) => [path, entry]));
  const build = ([path, entry]) => {
    const parts = [text("path", path, { class: "mono" }), test(entry, false)];
    return line(parts, () => parts.map((part) => part.value()));
  };
  const conditions = list("add_condition", rows, build, ["", ["equals", ""]]);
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
  tool: (given) => ({ tool: toolName(given.tool), args: pathTests(given.args) }),
  reply: (given) => ({ reply: through(textTests(given.reply ?? { contains: "" }), (tests) => tests ?? {}) }),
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

function matcher(given) {
  const kind = choice("kind", Object.keys(MATCHERS), Object.keys(MATCHERS).find((name) => name in given) ?? "tool");
  const element = make("div", { class: "line" });
  let parts;
  const draw = () => {
    parts = MATCHERS[kind.value()](given);
    while (element.children.length > 1) element.lastChild.remove();
    element.append(...Object.values(parts).map((part) => part.element));
  };
  element.append(kind.element);
  kind.element.oninput = draw;
  draw();
  return { element, value: () => valuesOf(parts) };
}

function record(parts, finish = (value) => value) {
  return line(Object.values(parts), () => finish(valuesOf(parts)));
}

function call(given) {
  const parts = { name: toolName(given.function.name), arguments: longText("arguments", given.function.arguments, "mono whole") };
  return record(parts, (value) => ({ ...given, function: value }));
}

function turn(given) {
  const blank = { type: "function", function: { name: "", arguments: "{}" } };
  const parts = { content: longText("says", given.content ?? "", "whole"), calls: list("add_call", given.tool_calls ?? [], call, blank) };
  return record(parts, ({ content, calls }) => ({ role: "assistant", content: content || null, tool_calls: calls.length ? calls : undefined }));
}

function response(given) {
  const result = given.result ?? "";
  const parts = {
    tool: toolName(given.tool),
    fault: through(choice("fault", ["answers", "timeout", "truncated", "error"], given.fault ?? "answers"), (id) => (id === "answers" ? undefined : id)),
    args: pathTests(given.args),
    result: typeof result === "string" ? longText("result", result, "mono whole") : through(longText("result", JSON.stringify(result), "mono whole"), parsed),
  };
  return record(parts, (value) => ({ ...given, ...value }));
}

const goal = (given) => record({ goal: text("goal", given.goal), check: inner(matcher(given.check)) });

const EDITORS = {
  matchers: (values) => list("add_matcher", values, matcher, { tool: "" }),
  goals: (values) => list("add_goal", values, goal, { goal: "", check: { tool: "" } }),
  turns: (values) => list("add_turn", values.length ? values : [{}], turn, {}),
  responses: (values) => list("add_response", values, response, { tool: "" }),
  replies: (values) => list("add_reply", values, (reply) => record({ reply: longText("says", reply) }, (value) => value.reply), ""),
};

const editors = [...form.querySelectorAll("[data-editor]")].map((holder) => {
  const input = holder.querySelector("input");
  const part = EDITORS[holder.dataset.editor](JSON.parse(input.value || "[]"));
  holder.append(part.element);
  return { holder, input, part, opening: JSON.stringify(part.value()), original: input.value };
});

function changed() {
  // An untouched part is sent back as it came, since JavaScript would round a long number in it.
  for (const { input, part, opening, original } of editors) {
    const now = JSON.stringify(part.value());
    input.value = now === opening ? original : now;
  }
  htmx.trigger(form, "edited");
}

form.addEventListener("input", changed);
// Enter in a field must not activate the case.
form.addEventListener("keydown", (event) => event.key === "Enter" && event.target.matches("input") && event.preventDefault());
for (const box of form.querySelectorAll("[data-scroll-to-end]")) box.scrollTop = box.scrollHeight;
