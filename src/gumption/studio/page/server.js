// Talking to the server: one stream of updates in, and one command at a time out.

import { sentence } from "./lib/numbers.js";
import { change, receive, redraw, state, ui } from "./state.js";

const address = (path) => new URL(`../${path}`, import.meta.url);
const TOAST_MILLISECONDS = 5000;
const CLICK_MILLISECONDS = 600; // from the press that ends some typing, to the click

const queue = [];
const held = new Map();
let isSending = false;
let stream = null;
let toastTimer = 0;
let refusedEdit = null;

export function listen() {
  stream?.close();
  if (state.is_closed || (document.hidden && state.brain)) return; // an unseen page costs nothing
  stream = new EventSource(address("updates"));
  stream.onmessage = ({ data }) => {
    state.isConnected = true;
    receive(JSON.parse(data));
    if (state.is_closed) stream.close();
  };
  stream.onerror = () => {
    state.isConnected = false;
    redraw();
  };
}

/**
 * Queue a command. It replaces the last one waiting if that has the same `topic`, so a drag never
 * builds a backlog. `holds` are [key, value] pairs for `heldOr` to give until the server catches up.
 * One with an `unless` is dropped, in those words, if an edit that it was to take in is refused.
 * @template {keyof messages.Commands} Command
 * @param {Command} command
 * @param {messages.Commands[Command]} [body]
 * @param {{topic?: string, holds?: any[][], unless?: string}} [options]
 */
export function send(command, body, { topic, holds = [], unless } = {}) {
  if (state.is_closed) return toast("The studio has closed.", true);
  if (topic && queue.at(-1)?.topic === topic) queue.pop().done();
  return new Promise((done) => {
    const job = { command, body, topic, done, unless, at: performance.now(), answeredAt: Infinity };
    for (const [key, value] of holds) held.set(String(key), { value, job });
    queue.push(job);
    change({});
    if (!isSending) drain();
  });
}

export function heldOr(key, fallback) {
  const hold = held.get(String(key));
  return hold && state.status.commands < hold.job.answeredAt ? hold.value : fallback;
}

/** Whether an edit is on its way, so that what the server last said of the brain is out of date. */
export const isEditing = () =>
  [...held.values()].some(
    ({ job }) => job.command === "edit" && state.status.commands < job.answeredAt,
  );

export function refuseEdit(refusal) {
  refusedEdit = { refusal, at: performance.now() };
  toast(refusal, true);
}

async function drain() {
  isSending = true;
  while (queue.length) {
    const job = queue.shift();
    const isSpoilt = job.unless && job.at < refusedEdit?.at + CLICK_MILLISECONDS;
    const reply = isSpoilt ? { refusal: `${refusedEdit.refusal} ${job.unless}` } : await post(job);
    if (job.command === "edit") refusedEdit = null;
    job.answeredAt = reply.commands ?? 0;
    if (job.command === "edit" && reply.refusal) refuseEdit(reply.refusal);
    else if (reply.refusal || reply.notice)
      toast(reply.refusal ?? reply.notice, Boolean(reply.refusal));
    else if (["edit", "undo", "redo"].includes(job.command)) ui.toast = null;
    change({});
    job.done();
  }
  isSending = false;
}

/** @returns {Promise<messages.Reply>} */
async function post({ command, body }) {
  try {
    const request = { method: "POST", body: JSON.stringify(body ?? {}) };
    return await (await fetch(address(`do/${command}`), request)).json();
  } catch {
    return { refusal: "The studio did not answer." };
  }
}

function toast(text, isRefusal) {
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => change({ toast: null }), TOAST_MILLISECONDS * (isRefusal ? 2 : 1));
  change({ toast: { text: /^\S*\.\w/.test(text) ? text : sentence(text), isRefusal } });
}
