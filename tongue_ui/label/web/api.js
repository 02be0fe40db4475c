// Requests to the routes in api.py.

export const GONE = 410;
export const UNREACHABLE = "TongueMap is not answering: check that it is still running.";
// Tells its listeners whenever TongueMap has "answered".
export const connection = new EventTarget();

// Gives the reply's JSON, or a Blob for a picture. A failure's message is a sentence for the reader.
export async function post(path, body = {}, options = {}) {
  let response, reply;
  try {
    response = await fetch(`/labelling/${path}`, { method: "POST", body: JSON.stringify(body), ...options });
    reply = await (response.headers.get("content-type") === "image/jpeg" ? response.blob() : response.json());
  } catch (error) {
    if (error.name === "AbortError") throw error;
    throw new Error(response ? "Something went wrong in TongueMap: try again." : UNREACHABLE);
  }
  connection.dispatchEvent(new Event("answered"));
  if (!response.ok) throw Object.assign(new Error(reply.error), { status: response.status });
  return reply;
}

// Wraps `work` so that one call runs at a time, and all who ask meanwhile share the next.
export function oneAtATime(work) {
  let last = Promise.resolve();
  let next = null;
  const start = () => {
    next = null;
    return work();
  };
  return () => (last = next ??= last.then(start, start));
}
