// Where the visitor is, to and from the address bar. A message's address is its Slack permalink.

export function placeOf(url) {
  if (url.pathname === "/home") return { home: true };
  const [, channel, seconds, micros] = url.pathname.match(/^\/archives\/(\w+)(?:\/p(\d+)(\d{6}))?$/) ?? [];
  if (!seconds) return channel ? { channel } : null;
  const ts = `${seconds}.${micros}`;
  const thread = url.searchParams.get("thread_ts");
  return { channel, thread: thread ?? ts, message: thread && ts };
}

export function pathOf({ home, channel, thread, message }) {
  if (home) return "/home";
  if (!thread) return `/archives/${channel}`;
  const path = `/archives/${channel}/p${(message ?? thread).replace(".", "")}`;
  return message ? `${path}?thread_ts=${thread}&cid=${channel}` : path;
}
