// Calls the service, which answers with one JSON response to a line.

/** Reading lets the page draw and take input at least this often, in milliseconds. */
const LONGEST_WORK = 12;
const UNAVAILABLE = 14;

export class Refusal extends Error {
  /** @param {Status} status */
  constructor(status) {
    super(status.code === UNAVAILABLE ? `The server is not available: ${status.message}` : status.message);
    const [violation] = (status.details || []).flatMap((detail) => detail.fieldViolations || []);
    /** The path of the field at fault, if one is. */
    this.field = violation ? violation.field : "";
    this.line = status.line || 0;
  }
}

/** @param {unknown} error */
export function isAbort(error) {
  return error instanceof DOMException && error.name === "AbortError";
}

/**
 * @param {string} path
 * @param {object} request
 * @param {AbortSignal} [signal]
 */
async function post(path, request, signal) {
  const headers = { "content-type": "application/json" };
  const response = await fetch(path, { method: "POST", headers, body: JSON.stringify(request), signal });
  if (response.ok) return response;
  throw new Refusal(await response.json().catch(() => ({ message: response.statusText })));
}

/**
 * @param {string} path
 * @param {object} request
 * @param {AbortSignal} [signal]
 */
export async function ask(path, request, signal) {
  return (await post(path, request, signal)).json();
}

/**
 * Yields each response. Once `signal` is aborted, it yields no more.
 * @param {string} path
 * @param {object} request
 * @param {AbortSignal} signal
 */
export async function* stream(path, request, signal) {
  const { body } = await post(path, request, signal);
  if (!body) return;
  const reader = body.pipeThrough(new TextDecoderStream()).getReader();
  let unfinished = "";
  let rested = performance.now();
  for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
    const lines = chunk.value.split("\n");
    lines[0] = unfinished + lines[0];
    unfinished = lines.pop() || "";
    for (const line of lines) {
      if (signal.aborted) return;
      const response = JSON.parse(line);
      if (response.error) throw new Refusal(response.error);
      yield response;
      if (performance.now() - rested > LONGEST_WORK && !document.hidden) {
        await new Promise((resume) => setTimeout(resume));
        rested = performance.now();
      }
    }
  }
}
