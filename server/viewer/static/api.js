// Calling the server.

import { token } from "./token.js";

export class ApiError extends Error {
  constructor(message, status) {
    super(message);
    this.status = status;
  }

  /** The server is away, or no longer takes the token. */
  get isOutOfTouch() {
    return this.status === 0 || this.status === 401;
  }
}

// The views ask for every project and scope. A token that is kept to one must not.
const tooWide = new Set();

export function keepWithin({ project, user }) {
  if (project) tooWide.add("all_projects");
  if (user) tooWide.add("all_scopes");
}

export async function request(path, body, { token: bearer = token(), signal } = {}) {
  const sent = body && Object.entries(body).filter(([name]) => !tooWide.has(name));
  let response;
  try {
    response = await fetch(path, {
      method: body ? "POST" : "GET",
      headers: { Authorization: `Bearer ${bearer}`, "Content-Type": "application/json" },
      body: sent && JSON.stringify(Object.fromEntries(sent)),
      signal,
    });
  } catch {
    throw new ApiError("The server does not answer. Start it again with `tallybook serve`.", 0);
  }
  if (response.ok) return response;
  const reply = await response.json().catch(() => ({}));
  throw new ApiError(reply.error?.message ?? response.statusText, response.status);
}

// A stored integer beyond 2^53 would be shown rounded.
function exactly(_name, value, context) {
  const isRounded = Number.isInteger(value) && !Number.isSafeInteger(value);
  return isRounded && context ? JSON.rawJSON(context.source) : value;
}

export async function call(operation, given = {}) {
  const set = Object.entries(given).filter(([, value]) => value !== undefined && value !== "");
  const response = await request(`api/${operation}`, Object.fromEntries(set));
  return JSON.parse(await response.text(), exactly);
}
