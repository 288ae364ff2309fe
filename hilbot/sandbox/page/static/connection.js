// The socket to the sandbox. Screens come down it, and actions go up it in the order that they were made.

const RECONNECT_MS = 1000;
const STOPPED = "The sandbox is not running.";

export class Connection {
  #socket;
  #lastId = 0;
  #look = null;
  #pending = new Map();

  constructor(onScreen, onLost) {
    const connect = () => {
      this.#socket = new WebSocket(`ws://${location.host}/screen`);
      this.#socket.onopen = () => this.#look && this.#send(this.#look);
      this.#socket.onmessage = ({ data }) => {
        const answer = JSON.parse(data);
        // A screen for a place that the visitor has left is dropped.
        if (answer.id === this.#look.id) onScreen(answer.screen);
        this.#settle(answer);
      };
      this.#socket.onclose = () => {
        for (const id of this.#pending.keys()) this.#settle({ id, error: STOPPED });
        onLost();
        setTimeout(connect, RECONNECT_MS);
      };
    };
    connect();
  }

  /** Ask for this place's screen, now and after every change. */
  look(place) {
    this.#look = { ...place, do: "look", id: ++this.#lastId };
    this.#send(this.#look);
  }

  /** Resolves to `{result}` or `{error}`. */
  act(action) {
    const id = ++this.#lastId;
    return new Promise((resolve) => {
      this.#pending.set(id, resolve);
      if (!this.#send({ ...action, id })) this.#settle({ id, error: STOPPED });
    });
  }

  #send(frame) {
    const isOpen = this.#socket.readyState === WebSocket.OPEN;
    if (isOpen) this.#socket.send(JSON.stringify(frame));
    return isOpen;
  }

  #settle(answer) {
    this.#pending.get(answer.id)?.(answer);
    this.#pending.delete(answer.id);
  }
}
