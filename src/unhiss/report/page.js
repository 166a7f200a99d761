const SKIP_SECONDS = { ArrowLeft: -1, ArrowRight: 1 };
const player = new Player(draw);
let passage; // the section on show
let loading; // its sounds
let isTabbing = false; // whether the keyboard, not a click, put the focus where it is

function clock(seconds) {
  const [hours, minutes, rest] = [seconds / 3600, seconds / 60 % 60, seconds % 60].map(Math.floor);
  const padded = (number) => String(number).padStart(2, "0");
  return `${hours ? `${hours}:${padded(minutes)}` : minutes}:${padded(rest)}`;
}

const press = (buttons, at) => buttons.forEach((b, i) => b.setAttribute("aria-pressed", i === at));
const mark = (items, at) => items.forEach((item, i) => item.classList.toggle("heard", i === at));
const reveal = (items, at) => items.forEach((item, i) => item.hidden = i !== at);

function draw() {
  if (!passage) return;
  const { position, duration, playing, track } = player;
  $(".play", passage).setAttribute("aria-pressed", playing);
  $(".playhead", passage).style.left = `${100 * position / duration || 0}%`;
  $(".timeline", passage).setAttribute("aria-valuenow", Math.floor(position));
  $(".clock b", passage).textContent = clock(Number(passage.dataset.start) + position);
  press($$(".switch button", passage), track);
  mark($$(".lane", passage), track);
}

function show(recording, index) {
  const article = $$("article")[recording];
  reveal($$("article"), recording);
  press($$("nav button"), recording);
  reveal($$(".passage", article), index);
  press($$(".passages button", article), index);
  press($$(".band", article), index);
  passage = $$(".passage", article)[index];
  const sounds = passage ? $$("script", passage).map((script) => script.text) : [];
  return loading = player.load(sounds);
}

// No control is disabled while the sounds load, as that would take the focus from it.
async function hear(track, seconds) {
  if (!await loading) return;
  if (seconds !== undefined) player.seek(seconds);
  player.select(track);
  player.play();
}

const toggle = () => player.playing ? player.pause() : hear(player.track);

function playPassage(recording, index, seconds = 0) {
  show(recording, index);
  hear(player.track, seconds);
}

$$("nav button").forEach((button, recording) => {
  button.onclick = () => (player.playing ? playPassage : show)(recording, 0);
});
$$("article").forEach((article, recording) => {
  for (const buttons of [$$(".passages button", article), $$(".band", article)]) {
    buttons.forEach((button, index) => button.onclick = () => playPassage(recording, index));
  }
  for (const button of $$(".play-from", article)) {
    const at = Number(button.dataset.at), all = $$(".passage", article).map((s) => s.dataset);
    const index = all.findIndex(({ start, stop }) => start <= at && at < stop);
    button.onclick = () => {
      playPassage(recording, index, at - all[index].start);
      $(".transport", passage).scrollIntoView({ block: "nearest" });
    };
  }
});
for (const section of $$(".passage")) {
  $(".play", section).onclick = toggle;
  $$(".switch button", section).forEach((button, track) => button.onclick = () => hear(track));
  $(".timeline", section).onclick = ({ target, currentTarget, clientX }) => {
    const { left, width } = currentTarget.getBoundingClientRect();
    const lane = $$(".lane", section).indexOf(target.closest(".lane"));
    const { start, stop } = section.dataset;
    hear(lane < 0 ? player.track : lane, (stop - start) * (clientX - left) / width);
  };
}
addEventListener("keydown", (event) => {
  const { key, target, ctrlKey, metaKey, altKey } = event;
  if (ctrlKey || metaKey || altKey) return;
  if (key === "Tab") isTabbing = true;
  // Space presses a button that the keyboard has reached, unless that would change nothing.
  if (key === " " && isTabbing && target.matches("button:not([aria-pressed=true])")) target.click();
  else if (key === " ") toggle();
  else if (key in SKIP_SECONDS) player.seek(player.position + SKIP_SECONDS[key]);
  else if (key >= 1 && passage && key <= $$(".lane", passage).length) hear(key - 1);
  else return;
  event.preventDefault();
});
addEventListener("keyup", (event) => { if (event.key === " ") event.preventDefault(); });
addEventListener("pointerdown", () => isTabbing = false);
if ($("article")) show(0, 0);
