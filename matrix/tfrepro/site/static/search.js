// The search box. Its rules and the index of names are loaded when a reader first needs them.

const LONGEST_PASTE = 2_000_000;
const FIT_FOR_THE_ADDRESS = /^[\w .()-]{1,60}$/;
const MOST_BY_WORDS = 5;
const loaded = new Map();

// Each file of assets/search calls this. They are scripts, so that a site on disk can load them.
function received(name, content) {
  loaded.set(name, content);
  redraw();
}

// Undefined while it loads, and null if it could not be loaded.
function load(name) {
  if (!loaded.has(name)) {
    loaded.set(name, undefined);
    const source = `${ROOT}assets/search/${name}.js?${one("#found").dataset.run}`;
    const script = element("script", { src: source });
    script.onerror = () => received(name, null);
    document.head.append(script);
  }
  return loaded.get(name);
}

// A few typed words, and never an error, whose common words would find anything.
function typedWords(text) {
  const words = text.toLowerCase().match(/[\p{L}_][\p{L}\d_]*/gu) ?? [];
  return words.length > 20 || /(Error|Exception):|\n/.test(text.trim()) ? [] : words;
}

// The failures that have every word. `best` is the only one whose title or name has the phrase.
function byWords({ repros }, rows, text) {
  const words = typedWords(text);
  if (!words.length) return { rows: [] };
  const spaced = (phrase) => ` ${phrase.toLowerCase().replace(/\W+/g, " ").trim()} `;
  const heading = (row) => `${spaced(row.title.textContent)}|${spaced(row.name)}`;
  const having = (known) => words.filter((word) => ` ${known}`.includes(` ${word}`)).length;
  const isPhrase = (row) => heading(row).includes(spaced(text));
  const found = rows.filter((row) => having(repros[row.name]?.words) === words.length);
  found.sort((a, b) => isPhrase(b) - isPhrase(a) || having(heading(b)) - having(heading(a)));
  const named = found.filter(isPhrase);
  return { rows: found, best: named.length === 1 ? named[0] : undefined };
}

// The pages of versions for the packages and the release that a few typed words name.
function versionPages({ versions }, text) {
  if (!typedWords(text).length && !/^\s*[\d.]+\s*$/.test(text)) return [];
  const words = text.toLowerCase().replaceAll("_", "-").match(/[a-z][\w-]*|\d[\w.]*/g) ?? [];
  const names = words.flatMap((word) => [
    readVersion(word, SITE.releases, "").version,
    `tensorflow-${word}`,
  ]);
  return Object.entries(versions).filter(([name]) => names.includes(name));
}

// The first rule of installs/explaining.py that holds. Several packages may have shown one error:
// the innermost that is being imported is then to blame, and with none, each of them may be.
function installRules({ installs }, text) {
  const line = text.trim().replace(/\s+/g, " ");
  const fits = ({ also }) => line.length < 200 || also.every((pattern) => has(pattern, line));
  const holding = installs.filter((rule) => has(rule.pattern, line) && fits(rule));
  if (!holding[0]?.problems[0].measured) return holding.slice(0, 1);
  const seen = holding.filter((rule) => rule.problems[0].measured);
  const paths = line.replaceAll("\\", "/");
  const depth = ({ module }) => paths.lastIndexOf(`-packages/${module}/__init__.py`);
  const innermost = seen.filter((rule) => depth(rule) === Math.max(...seen.map(depth)));
  return innermost.filter((rule, i) => innermost.findIndex(({ name }) => name === rule.name) === i);
}

// What a text holds, whichever install is chosen. The steps are those of explain/operation.py.
function read(rules, raw) {
  const text = unwrap(rules.matcher, raw);
  const matches = findMatches(rules.matcher, text);
  const first = rules.repros[matches[0]?.repro];
  const settled = first && (!matches[0].doubt || first.mistake) && !first.forced;
  const installs = settled ? [] : installRules(rules, text);
  const [install] = installs;
  const names = install && !install.harmless ? [] : missingNames(rules.ownNames, text);
  const listed = names.filter((name) => rules.nameParts.includes(namePart(name)));
  const { foreign } = pasteOf(rules.matcher, text);
  return { raw, text, matches, installs, names: listed, foreign };
}

// Returns a function that draws the results, and gives the failures to keep in the grid.
function searchBox(rows) {
  const [box, section] = [one("#search"), one("#found")];
  const rowOf = Object.fromEntries(rows.map((row) => [row.name, row]));
  let [pasted, opening, memo] = [false, false, {}];

  // A paste can hold private paths and be too long for a server, so only the tab's history has it.
  function remember(text) {
    const q = !pasted && FIT_FOR_THE_ADDRESS.test(text) ? text : "";
    go({ q }, { replace: true, state: { ...history.state, text: text.slice(0, LONGEST_PASTE + 1) } });
  }

  box.addEventListener("focus", () => load("search"));
  box.addEventListener("input", ({ inputType }) => {
    pasted = Boolean(box.value) && (pasted || /Paste|Drop/.test(inputType));
    remember(box.value);
  });
  box.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    opening = true;
    redraw();
  });
  if (parameters().has("q")) remember(parameters().get("q"));
  else pasted = Boolean(history.state?.text);

  // As in `explain`: of equally sure matches, those that the reader's install has come first.
  function ranked(yours) {
    const seen = ({ repro, symptom }) => {
      const { answers } = rowOf[repro];
      return Boolean(answers[measuredOn(answers, yours)?.number]?.showing.includes(symptom));
    };
    const every = memo.matches.filter((match) => rowOf[match.repro]);
    every.sort((a, b) => Boolean(a.doubt) - Boolean(b.doubt) || seen(b) - seen(a));
    return every.filter((m, i) => every.findIndex((other) => other.repro === m.repro) === i);
  }

  function results(rules, raw, yours) {
    if (memo.raw !== raw) memo = read(rules, raw);
    const { text, installs, names } = memo;
    const [install] = installs;
    const parts = names.map((name) => load(`names-${namePart(name)}`));
    if (parts.includes(undefined)) return null;
    const matches = ranked(yours);
    const items = [
      ...matches.map((match, i) => matchResult(rules, rowOf[match.repro], match, yours, !i)),
      ...names.flatMap((name, i) => (parts[i]?.[name] ? [nameResult(name, parts[i][name])] : [])),
    ];
    const certain = matches[0] && !matches[0].doubt;
    const installFirst = install && !install.harmless && (install.certain || !certain);
    if (installFirst) {
      const blamed = installs.map(({ problems }) => problems[0].packages[0]);
      const pages = Object.entries(rules.versions).filter(([name]) => blamed.includes(name));
      items.unshift(...installs.map(installResult), ...pages.map(versionsResult));
    }
    // A start-up notice does not explain an error that follows it.
    const isNotice = install?.harmless && !items.length && !has(rules.matcher.any_exception, text);
    if (isNotice) items.push(installResult(install));
    if (items.length) {
      const best = !installFirst && matches[0] && resultLink(rowOf[matches[0].repro], matches[0].symptom);
      return { items, best, failures: matches.map((match) => match.repro) };
    }
    const worded = byWords(rules, rows, text);
    items.push(...worded.rows.slice(0, MOST_BY_WORDS).map(wordResult));
    items.push(...versionPages(rules, text).map(versionsResult));
    const more = Math.max(worded.rows.length - MOST_BY_WORDS, 0);
    const best = worded.best && resultLink(worded.best);
    return { items, more, best, failures: worded.rows.map((row) => row.name) };
  }

  function show(heading, ...content) {
    fill(section, heading && element("h2", {}, heading), ...content);
    if (heading) say(one("#announce"), heading);
  }

  return (yours) => {
    const raw = history.state?.text ?? parameters().get("q") ?? "";
    if (box.value !== raw) box.value = raw;
    box.rows = Math.min(raw.split("\n", 4).length, 4);
    const rules = raw.trim() ? load("search") : undefined;
    const usable = rules && raw.length <= LONGEST_PASTE;
    const found = usable ? results(rules, raw, yours) : null;
    const nextStep = () => one("#next-step").content.cloneNode(true);
    if (rules === null) show("The search could not be loaded. Reload the page to try again.");
    else if (rules && !usable)
      show("That is over 2 million characters. Paste only its end.", nextStep());
    else if (!found) show("");
    else if (found.items.length) {
      const more = found.more ? `, and ${found.more} more in the table below` : "";
      show(plural(found.items.length, "result") + more, element("ol", {}, found.items));
    } else if (memo.foreign) {
      const advice = "Look at its last frame: the error may be your own code’s, or another library’s.";
      const heading = "Nothing matched, and no frame of this traceback is TensorFlow’s or Keras’s.";
      show(heading, element("p", {}, advice), nextStep());
    } else show("Nothing in the catalog has this error.", nextStep());
    if (opening && (found || !raw.trim())) {
      opening = false;
      if (found?.best) location.assign(withInstall(found.best.getAttribute("href")));
    }
    return found?.failures.length ? new Set(found.failures) : null;
  };
}
