"use strict";
const PAGE = 200, ROW_BYTES = 16, MOST_MAP_ROWS = 48, PADDING = -1, OVERLAP = -2;
const LETTERS = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
const byId = id => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const rows = data.rows.map(([row, detail, declared], rank) => {
  const name = row.name.replaceAll("+", "."), platform = `${row.target} ${row.runtime}`;
  const words = `${name} ${row.assembly} ${platform}`.toLowerCase();
  return { ...row, name, platform, words, rank, declared, detail: data.details[detail] };
});
const varies = key => rows.some(row => row[key] !== rows[0][key]);
const hasPlatforms = varies("platform"), hasAssemblies = varies("assembly");
const columns = Object.entries({
  name: "Type", kind: "Kind", platform: "Platform", count: "Count", heap_bytes: "On the heap",
  heap_savings: "Heap saves", size: "Size", heap_size: "Object", native_size: "Native", padding: "Padding",
  savings: "Saves", blittable: "Blittable",
}).filter(([key]) => key === "platform" ? hasPlatforms : !rows.length || key in rows[0]);
if (!rows.some(row => row.kind === "array")) byId("kind").lastElementChild.remove();
const isRisky = row => row.interop_contract || row.may_be_stored;
const isText = key => ["name", "kind", "platform"].includes(key);
const addressOf = row => [row.name, hasAssemblies && row.assembly, hasPlatforms && row.platform].filter(Boolean).join(";");
const body = byId("types").tBodies[0], heads = byId("types").tHead.rows[0], controls = byId("controls");
let matching = rows, drawn = 0;

// Drawing. Names only ever become text nodes, never markup.

const visible = text => text.replace(/[\x00-\x09\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]/g,
  control => `\\u${control.charCodeAt(0).toString(16).padStart(4, "0")}`);

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children.map(child => typeof child === "string" ? visible(child) : child));
  return made;
}

function figure(row, key) {
  const value = row[key] ?? null;
  const text = value === null ? "" : value === true ? "yes" : value === false ? "no" : value.toLocaleString("en");
  const about = row.estimated && value && (key === "heap_bytes" || key === "heap_savings") ? "~" : "";
  return key.endsWith("savings") && value && isRisky(row) ? `(${about}${text})` : about + text;
}

function swatch(field, className = "") {
  if (field === PADDING) return element("span", `padding ${className}`, "\u00A0");
  if (field === OVERLAP) return element("span", `overlap ${className}`, "#");
  const cell = element("span", `byte ${className}`, LETTERS[field % LETTERS.length]);
  cell.style.setProperty("--hue", (40 + field * 137.5) % 360);
  return cell;
}

function byteMap([name, size, runs], names) {
  const edges = runs.flatMap(([start, stop]) => [start, stop - 1]);
  if (size <= 256) for (let at = 0; at < size; at += ROW_BYTES) edges.push(at);
  const starts = [...new Set(edges.filter(at => at < size).map(at => at - at % ROW_BYTES))].sort((a, b) => a - b);
  const map = element("div", "map");
  starts.slice(0, MOST_MAP_ROWS).forEach((start, number) => {
    if (number && start > starts[number - 1] + ROW_BYTES) map.append(element("span", "gap", "\u22EE"));
    map.append(element("span", "offset", start));
    const near = runs.filter(run => run[0] < start + ROW_BYTES && run[1] > start);
    for (let at = start; at < start + ROW_BYTES; at++) {
      const field = at < size ? near.find(run => at < run[1])[2] : null;
      const cell = field === null ? element("span") : swatch(field);
      if (field !== null) cell.title = visible(`${at}: ${names.get(field)}`);
      map.append(cell);
    }
  });
  if (starts.length > MOST_MAP_ROWS) map.append(element("span", "gap", "\u22EE"));
  return element("div", "", element("h2", "", `${name}, ${size.toLocaleString("en")} bytes`), map);
}

function fieldRow([spans, name, field, type = "", depth = 0, remark = ""], views) {
  const figures = views.flatMap((_, view) => spans[view] ?? ["", ""]).map(each => element("td", "", each));
  const key = field >= PADDING && !depth ? swatch(field, "key") : "";
  const label = element("td", "text", type ? `${type} ${name}` : name, remark && element("span", "quiet", ` (${remark})`));
  label.style.setProperty("--depth", depth);
  return element("tr", type ? "" : "quiet", ...figures, element("td", "", key), label);
}

function fieldTable(fields, views) {
  const titles = views.flatMap(([name]) => [views.length > 1 ? `${name} offset` : "offset", "size"]);
  const head = element("thead", "", element("tr", "quiet", ...titles.map(each => element("th", "", each)),
    element("th"), element("th", "text", "field")));
  const lines = element("tbody");
  for (const each of fields) lines.append(fieldRow(each, views));
  return element("div", "", element("table", "fields", head, lines));
}

const said = lines => element("dl", "", ...lines.flatMap(([label, text, isBad, isCode]) =>
  [element("dt", "", label), element("dd", isBad ? "problem" : isCode ? "code" : "", text)]));

function section([title, remarks, code]) {
  return element("details", "", element("summary", "", title),
    element("ul", "", ...remarks.map(each => element("li", "", each))), code.length ? element("pre", "code", code.join("\n")) : "");
}

function detail(row) {
  const [summary = [], why = [], fields = [], views = [], advice = []] = row.detail ?? [];
  const names = new Map([[PADDING, "padding"], [OVERLAP, "overlapping fields"]]);
  for (const [, name, field, type, depth] of fields) if (type && !depth) names.set(field, name);
  const link = element("a", "", "Link to this type");
  link.href = `#${new URLSearchParams({ type: addressOf(row) })}`;
  const ofElement = row.kind === "array" && row.detail ? [["array", "each element lies as follows"]] : [];
  const cell = element("td", "text", said([...ofElement, ...(row.declared ? [row.declared] : []), ...summary, ...why]),
    views.length ? element("div", "views", fieldTable(fields, views), ...views.map(it => byteMap(it, names))) : "",
    said(advice), link);
  cell.colSpan = columns.length;
  return element("tr", "detail", cell);
}

function toChange(row) {
  const names = row.changes.map(each => each.replaceAll("+", "."));
  if (!names.length || (names.length === 1 && names[0] === row.name.replace(/(\[,*\])+$/, ""))) return "";
  return element("div", "quiet", `change ${names.map(each => each.replace(/`\d+/g, "")).join(", ")}`);
}

function typeRow(row) {
  const opener = element("button");
  opener.setAttribute("aria-label", visible(`Details of ${row.name}`));
  opener.setAttribute("aria-expanded", false);
  const name = element("td", "text name", opener, element("span", "own", ...row.name.split(/(?<=[.<])/).flatMap(it => [it, element("wbr")])),
    hasAssemblies ? element("span", "quiet", ` ${row.assembly}`) : "",
    toChange(row), row.problem ? element("div", "problem", row.problem) : "");
  const line = element("tr", "type", name, ...columns.slice(1).map(([key, title]) => {
    const cell = element("td", isText(key) ? "text" : "", figure(row, key));
    if (!isText(key)) cell.dataset.label = title;
    return cell;
  }));
  line.toggleDetail = () => {
    const wasOpen = line.nextSibling?.className === "detail";
    if (wasOpen) line.nextSibling.remove(); else line.after(detail(row));
    opener.setAttribute("aria-expanded", !wasOpen);
    return !wasOpen;
  };
  line.onclick = event => {
    if (event.target !== opener && !getSelection().isCollapsed) return;  // a name is being selected
    remember({ type: line.toggleDetail() ? addressOf(row) : "" }, "replaceState");
  };
  return line;
}

function drawUpTo(count) {
  for (const row of matching.slice(drawn, count)) body.append(typeRow(row));
  drawn = Math.max(drawn, count);
  byId("more").hidden = drawn >= matching.length;
}

// The address holds the whole state, so that a link, a reload and Back all show the same.

const state = () => new URLSearchParams(location.hash.slice(1));

function remember(changes, how) {
  const next = state();
  for (const [key, value] of Object.entries(changes)) if (value) next.set(key, value); else next.delete(key);
  history[how](null, "", `#${next}`);
}

// As on the command line, a glob fits a whole name or its last parts.
function fits(word) {
  if (!word.includes("*")) return row => row.words.includes(word);
  const [first, ...rest] = word.split("*"), last = rest.pop();
  return row => {
    const name = `.${row.name.toLowerCase()}`;
    let at = first ? name.indexOf(`.${first}`) : 0;
    if (at < 0) return false;
    at += first.length + 1;
    for (const part of rest) if ((at = name.indexOf(part, at)) < 0) return false; else at += part.length;
    return name.endsWith(last) && name.length - last.length >= at;
  };
}

function sorted(found, sort) {
  const key = sort.replace(/^-/, ""), sign = sort.startsWith("-") ? -1 : 1, value = row => row[key] ?? -1;
  for (const head of heads.cells) {
    if (head.dataset.key === key) head.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
    else head.removeAttribute("aria-sort");
  }
  return found.sort((a, b) => sign * ((value(a) > value(b)) - (value(a) < value(b))) || a.rank - b.rank);
}

function redraw() {
  const now = state();
  for (const control of controls.elements) {
    if (control.type === "checkbox") control.checked = now.has(control.name);
    else if (control.value !== (now.get(control.name) ?? "")) control.value = now.get(control.name) ?? "";
  }
  const tests = byId("search").value.toLowerCase().replaceAll("+", ".").split(/\s+/).map(fits), kind = byId("kind").value;
  matching = sorted(rows.filter(row => tests.every(test => test(row)) && (!kind || row.kind === kind)
    && (!now.has("savings") || (row.heap_savings ?? row.savings)) && (!now.has("problems") || row.problem)),
    now.get("sort") ?? "");
  byId("count").textContent = `${matching.length.toLocaleString("en")} of ${rows.length.toLocaleString("en")}`;
  body.replaceChildren();
  drawn = 0;
  const wanted = now.has("type") ? matching.findIndex(row => addressOf(row) === now.get("type")) : -1;
  drawUpTo(Math.max(PAGE, wanted + PAGE / 10));
  if (wanted >= 0) {
    body.rows[wanted].toggleDetail();
    body.rows[wanted].scrollIntoView();
  }
}

function change(changes, how) {
  remember({ ...changes, type: "" }, how);
  redraw();
}

byId("summary").append(...data.summary.map(line => element("li", "", line)));
byId("sections").append(...data.sections.map(section));
byId("failed").lastChild.append(...data.problems.map(line => element("li", "", line)));
byId("failed").hidden = !data.problems.length;
byId("risk").hidden = !rows.some(isRisky);
for (const [key, title] of columns) {
  const head = element("th", isText(key) ? "text" : "", element("button", "", title));
  const [usual, other] = isText(key) ? [key, `-${key}`] : [`-${key}`, key];
  head.dataset.key = key;
  head.onclick = () => change({ sort: state().get("sort") === usual ? other : usual }, "pushState");
  heads.append(head);
}
controls.oninput = ({ target }) => {
  const isTyping = target.type === "search" && state().has("search");  // one step of Back for a whole search
  change({ [target.name]: target.type === "checkbox" ? target.checked && "1" : target.value },
    isTyping ? "replaceState" : "pushState");
};
controls.onsubmit = event => event.preventDefault();
byId("more").onclick = () => drawUpTo(drawn + PAGE);
onpopstate = redraw;
redraw();
