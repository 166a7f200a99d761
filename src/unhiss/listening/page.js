const STORE = `unhiss listening ${HEADER.test}`;
const playButtons = $$(".play"), scales = $$("fieldset");
const player = new Player(drawPlayer, { loop: true });
let session = restore();

const codesNow = () => session.order[session.trial];
const isRated = ([, ...versions]) => versions.every((code) => code in session.scores);

function shuffled(items) {
  const pool = [...items];
  return items.map(() => pool.splice(Math.floor(Math.random() * pool.length), 1)[0]);
}

function newSession(name) {
  const bytes = crypto.getRandomValues(new Uint8Array(5));
  return {
    listener: [...bytes].map((byte) => byte.toString(16).padStart(2, "0")).join(""),
    order: shuffled(TRIALS).map(({ original, versions }) => [original, ...shuffled(versions)]),
    name, trial: 0, heard: {}, scores: {}, revision: 0, savedRevision: null,
  };
}

// The tab's history entry is the copy that survives a reload where storage is turned off.
function store() {
  history.replaceState(session, "");
  try {
    localStorage.setItem(STORE, JSON.stringify(session));
  } catch {
    $("#unstored").hidden = false;
  }
}

function restore() {
  try {
    return JSON.parse(localStorage.getItem(STORE) ?? JSON.stringify(history.state));
  } catch {
    return history.state;
  }
}

function save() {
  const { listener, name, revision, scores } = session;
  const text = JSON.stringify({ ...HEADER, listener, name, revision, scores }, null, 1);
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([text], { type: "application/json" }));
  link.download = `ratings-${listener}.json`;
  link.click();
  session.savedRevision = revision;
  update();
}

function drawPlayer() {
  playButtons.forEach((button, track) => {
    button.disabled = !player.duration;
    button.setAttribute("aria-pressed", player.playing && player.track === track);
  });
  $("#position").value = player.position / player.duration || 0;
}

function draw() {
  const codes = session && codesNow();
  $("#welcome").hidden = Boolean(session);
  $("#trial").hidden = $("#aside").hidden = !codes;
  $("#thanks").hidden = !session || Boolean(codes);
  if (!session) return;
  $("#saved").hidden = $("#another").disabled = session.savedRevision !== session.revision;
  $("#saved").textContent = `Look for ratings-${session.listener}.json in your downloads.`;
  if (!codes) return;
  const [, ...versions] = codes;
  scales.forEach((scale, index) => {
    scale.disabled = !session.heard[versions[index]];
    for (const radio of scale.elements) {
      radio.checked = Number(radio.value) === session.scores[versions[index]];
    }
  });
  $("#number").textContent = session.trial + 1;
  $("#progress").value = session.order.filter(isRated).length;
  $("#back").disabled = session.trial === 0;
  $("#next").disabled = !isRated(codes);
  $("#next").textContent = session.trial + 1 < TRIALS.length ? "Next" : "Finish";
  $("#hint").textContent = isRated(codes) ? "" : "Play each version, then rate it.";
}

function update() {
  store();
  draw();
}

function showScreen() {
  draw();
  player.select(0);
  player.load((session && codesNow() || []).map((code) => document.getElementById(code).text));
  $("section:not([hidden]) h2")?.focus();
}

function step(by) {
  session.trial += by;
  store();
  showScreen();
}

function welcome() {
  session = null;
  $("#name").value = "";
  store();
  showScreen();
}

playButtons.forEach((button, track) => button.onclick = () => {
  if (player.playing && player.track === track) return player.pause();
  player.select(track);
  player.play();
  session.heard[codesNow()[track]] = true;
  update();
});
scales.forEach((scale, index) => scale.onchange = ({ target }) => {
  session.scores[codesNow()[index + 1]] = Number(target.value);
  session.revision += 1;
  update();
});
for (const control of $$(".save")) control.onclick = save;
$("#position").oninput = ({ target }) => player.seek(0.999 * target.value * player.duration);
$("#welcome").onsubmit = () => { session = newSession($("#name").value); step(0); return false; };
$("#back").onclick = $("#review").onclick = () => step(-1);
$("#next").onclick = () => step(1);
$("#another").onclick = () => {
  if (confirm("Is the ratings file saved? The page will forget these ratings.")) welcome();
};
$("#hand-over").onclick = () => {
  const isUnsaved = Object.keys(session.scores).length && session.savedRevision !== session.revision;
  const question = isUnsaved ? "Save your ratings so far to a file, and clear" : "Clear";
  if (!confirm(`${question} the page for the next listener?`)) return;
  if (isUnsaved) save();
  welcome();
};
// It is the same listener, whose next file takes the place of any that they saved before.
$("#restart").onclick = () => {
  if (!confirm("Forget your ratings, and start again from the first clip?")) return;
  session = { ...newSession(session.name), listener: session.listener, revision: session.revision + 1 };
  step(0);
};
addEventListener("keydown", ({ key, ctrlKey, metaKey, altKey, repeat }) => {
  if (ctrlKey || metaKey || altKey || repeat || $("#trial").hidden) return;
  playButtons.find((button) => button.dataset.key === key.toUpperCase())?.click();
  if (/^[1-5]$/.test(key)) scales[player.track - 1]?.elements[key - 1].click();
});
// A second tab follows this one, rather than overwrite it with older ratings.
addEventListener("storage", ({ key }) => {
  if (key !== STORE) return;
  session = restore();
  showScreen();
});
showScreen();
