"use strict";

const $ = (selector, root = document) => root.querySelector(selector);
const $$ = (selector, root = document) => [...root.querySelectorAll(selector)];

/** Plays versions of one sound in step and mutes all but one, so a switch keeps its place. */
class Player {
  static FADE_SECONDS = 0.006; // just enough to hide the click

  /** `draw` is called whenever the track or the position changes. */
  constructor(draw, { loop = false } = {}) {
    Object.assign(this, { draw, loop, buffers: [], voices: [], track: 0, offset: 0 });
  }

  get playing() { return this.voices.length > 0; }

  get duration() { return this.buffers[0]?.duration ?? 0; }

  get position() {
    if (!this.playing) return this.offset;
    const elapsed = this.offset + this.context.currentTime - this.startedAt;
    return this.loop ? elapsed % this.duration : Math.min(elapsed, this.duration);
  }

  /** Takes audio files in base64. False if a later call has overtaken this one. */
  async load(sounds) {
    this.pause();
    Object.assign(this, { buffers: [], offset: 0, wanted: sounds });
    const decoder = new OfflineAudioContext(1, 1, 48000);
    const buffers = await Promise.all(sounds.map((sound) => {
      const text = atob(sound), bytes = new Uint8Array(text.length);
      for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
      return decoder.decodeAudioData(bytes.buffer);
    }));
    if (this.wanted !== sounds) return false;
    this.buffers = buffers;
    this.draw();
    return true;
  }

  play() {
    if (this.playing || !this.duration) return;
    if (navigator.audioSession) navigator.audioSession.type = "playback"; // a muted iPhone too
    this.context ??= new AudioContext();
    this.context.resume();
    if (this.offset >= this.duration) this.offset = 0;
    this.startedAt = this.context.currentTime;
    const voices = this.voices = this.buffers.map((buffer) => {
      const source = new AudioBufferSourceNode(this.context, { buffer, loop: this.loop });
      const volume = new GainNode(this.context, { gain: 0 });
      source.connect(volume).connect(this.context.destination);
      source.start(this.startedAt, this.offset);
      return { source, volume };
    });
    voices[0].source.onended = () => this.voices === voices && this.pause(0);
    this.select(this.track);
    const animate = () => {
      this.draw();
      if (this.voices === voices) requestAnimationFrame(animate);
    };
    animate();
  }

  pause(position = this.position) {
    this.#fadeTo(null);
    for (const { source } of this.voices) source.stop(this.context.currentTime + 0.05);
    Object.assign(this, { voices: [], offset: position });
    this.draw();
  }

  toggle() { this.playing ? this.pause() : this.play(); }

  select(track) {
    this.track = track;
    this.#fadeTo(track);
    this.draw();
  }

  seek(seconds) {
    const resume = this.playing && seconds < this.duration;
    this.pause(Math.min(Math.max(seconds, 0), this.duration));
    if (resume) this.play();
  }

  #fadeTo(track) {
    this.voices.forEach(({ volume }, index) => volume.gain.setTargetAtTime(
      index === track ? 1 : 0, this.context.currentTime, Player.FADE_SECONDS));
  }
}
