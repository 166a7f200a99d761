const SKIP_SECONDS = { ArrowLeft: -1, ArrowRight: 1 };
const player = new Player(draw);
let passage; // the section on show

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
  $(".play", passage).disabled = !duration;
  $(".play", passage).setAttribute("aria-pressed", playing);
  $(".playhead", passage).style.left = `${100 * position / duration || 0}%`;
  $(".timeline", passage).setAttribute("aria-valuenow", Math.floor(position));
  $(".clock b", passage).textContent = clock(Number(passage.dataset.start) + position);
  press($$(".switch button", passage), track);
  mark($$(".lane", passage), track);
}

async function show(recording, index) {
  const article = $$("article")[recording], wasPlaying = player.playing;
  reveal($$("article"), recording);
  press($$("nav button"), recording);
  reveal($$(".passage", article), index);
  press($$(".passages button", article), index);
  mark($$(".overview i", article), index);
  passage = $$(".passage", article)[index];
  const sounds = passage ? $$("script", passage).map((script) => script.text) : [];
  if (await player.load(sounds) && wasPlaying) player.play();
}

function hear(track) {
  player.select(track);
  player.play();
}

$$("nav button").forEach((button, recording) => button.onclick = () => show(recording, 0));
$$("article").forEach((article, recording) => {
  $$(".passages button", article).forEach((button, i) => button.onclick = () => show(recording, i));
});
for (const section of $$(".passage")) {
  $(".play", section).onclick = () => player.toggle();
  $$(".switch button", section).forEach((button, track) => button.onclick = () => hear(track));
  $(".timeline", section).onclick = ({ target, currentTarget, clientX }) => {
    const { left, width } = currentTarget.getBoundingClientRect();
    const lane = $$(".lane", section).indexOf(target.closest(".lane"));
    player.seek(player.duration * (clientX - left) / width);
    hear(lane < 0 ? player.track : lane);
  };
}
addEventListener("keydown", (event) => {
  const { key, ctrlKey, metaKey, altKey } = event;
  if (ctrlKey || metaKey || altKey) return;
  // Enter presses the focused button, so Space is free to mean the same everywhere.
  if (key === " ") player.toggle();
  else if (key in SKIP_SECONDS) player.seek(player.position + SKIP_SECONDS[key]);
  else if (key >= 1 && key <= player.buffers.length) hear(key - 1);
  else return;
  event.preventDefault();
});
addEventListener("keyup", (event) => { if (event.key === " ") event.preventDefault(); });
show(0, 0);
