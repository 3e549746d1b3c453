// The open scene: its edits and their history, and the pictures that the stage shows of it.
import { complain, request } from "./server.js";

const KEPT_PICTURES = 30;
const NO_EDITS = { points: [], exclude: [], box: null, add: true, strokes: [], without: [] };
const histories = new Map();

export class Scene {
  facts = null;
  failure = null;
  closed = false;
  queue = Promise.resolve();
  pictures = new Map();
  revision = 0;

  // `look()` says what to show, and `changed()` is called when the facts are new.
  constructor(id, stage, look, changed) {
    Object.assign(this, { id, stage, look, changed, path: `scenes/${id}` });
    if (!histories.has(id)) histories.set(id, { undo: [], redo: [] });
    this.history = histories.get(id);
    stage.whole = null;
    stage.frame(null);
  }

  async open() {
    this.firstLook().catch(() => {}); // opening will say what is wrong
    try {
      this.facts = await request("GET", this.path);
    } catch (error) {
      this.failure = error;
    }
    if (this.closed) return;
    this.changed();
    await this.show();
  }

  async firstLook() {
    const picture = await createImageBitmap(await request("GET", `${this.path}/first-look?side=1024`));
    if (this.closed || this.facts || this.failure) return;
    this.stage.whole = picture;
    this.stage.frame([picture.width, picture.height]);
  }

  edit = change => this.inTurn(edits => ({ ...edits, ...change(edits) }), before => { this.history.undo.push(before); this.history.redo = []; });
  reset = () => this.edit(() => NO_EDITS);
  undo = () => this.travel(this.history.undo, this.history.redo);
  redo = () => this.travel(this.history.redo, this.history.undo);
  travel = (from, to) => this.inTurn(() => from.at(-1), before => { from.pop(); to.push(before); });

  // Edits reach the server one at a time, each built on the last.
  inTurn(next, record) {
    return this.queue = this.queue.then(async () => {
      const before = this.facts?.edits ?? NO_EDITS, edits = next(before);
      if (!edits) return;
      this.facts = await request("PUT", `${this.path}/edits`, edits);
      this.failure = null;
      record(before);
      this.revision++;
    }).catch(complain).then(() => {
      if (this.closed) return;
      this.changed();
      return this.show();
    });
  }

  address(more = []) {
    const { layer, ...options } = this.look();
    return `${this.path}/pictures/${layer}?${new URLSearchParams([...Object.entries(options), ["revision", this.revision], ...more])}`;
  }

  // One request at a time, and always for what is wanted now.
  async show() {
    if (this.loading || !this.facts) return this.loading;
    return this.loading = this.catchUp().catch(complain).finally(() => { this.loading = null; });
  }

  async catchUp() {
    const { stage } = this;
    for (let address; !this.closed && (address = this.address()) !== this.shown;) {
      const picture = this.pictures.get(address) ?? await createImageBitmap(await request("GET", address));
      if (this.closed) return;
      this.pictures.delete(address);
      this.pictures.set(address, picture);
      if (this.pictures.size > KEPT_PICTURES) this.pictures.delete(this.pictures.keys().next().value);
      if (!this.shown) stage.frame(this.facts.size);
      Object.assign(stage, { whole: picture, detail: null });
      stage.canvas.dataset.shows = this.shown = address;
      stage.moved();
    }
  }

  async sharpen() {
    if (!this.shown || this.sharpening) return;
    // A full-size mask takes a moment, for which the next click would have to wait.
    const wanted = () => this.stage.wantedDetail(["image", "slice"].includes(this.look().layer) ? 1.05 : 2);
    const address = part => part && this.address([...part.box.map(at => ["box", at]), ["side", part.side]]);
    this.sharpening = true;
    try {
      for (let part; !this.closed && (part = wanted()) && this.address() === this.shown && address(part) !== this.stage.detail?.address;) {
        const [whole, own] = [this.shown, address(part)];
        const picture = await createImageBitmap(await request("GET", own));
        if (this.closed || whole !== this.shown) continue;
        this.stage.detail = { picture, box: part.box, address: own };
        this.stage.canvas.dataset.detail = part.box;
        this.stage.draw();
      }
    } catch (error) {
      complain(error);
    }
    this.sharpening = false;
  }
}
