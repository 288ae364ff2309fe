// Where the visitor is, to and from the address bar. A message's address is its Slack permalink.
// A thread as a whole, which opens at its end, has an address apart from that of its first message.

export function placeOf(url) {
  if (url.pathname === "/home") return { home: true };
  const [, channel, seconds, micros] = url.pathname.match(/^\/archives\/(\w+)(?:\/p(\d+)(\d{6}))?$/) ?? [];
  if (!channel) return null;
  const message = seconds && `${seconds}.${micros}`;
  return { channel, thread: url.searchParams.get("thread_ts") ?? message, message };
}

export function pathOf({ home, channel, thread, message }) {
  if (home) return "/home";
  if (!thread) return `/archives/${channel}`;
  if (!message) return `/archives/${channel}?thread_ts=${thread}`;
  const path = `/archives/${channel}/p${message.replace(".", "")}`;
  return message === thread ? path : `${path}?thread_ts=${thread}&cid=${channel}`;
}
