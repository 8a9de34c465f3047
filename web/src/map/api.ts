import { useEffect, useState } from "preact/hooks";
import { sentence } from "./format";
import { currentToken, signOut } from "./session";

/** A call that failed, in words for the agent. Its status is 0 if the server was not reached. */
export class Problem extends Error {
  constructor(
    message: string,
    readonly status = 0,
    readonly code = "",
  ) {
    super(message);
  }
}

/** Writes a path under /v1, with each value escaped. */
export function v1(text: TemplateStringsArray, ...values: (string | number)[]): string {
  return `v1${String.raw(text, ...values.map(encodeURIComponent))}`;
}

export async function request(path: string, init: RequestInit = {}): Promise<Response> {
  const token = currentToken();
  const answer = await fetch(path, { ...init, headers: { authorization: `Bearer ${token}` } }).catch(() => {
    throw new Problem("The server can’t be reached.");
  });
  if (answer.ok) return answer;
  const { detail = `the server answered ${answer.status}`, code } = await answer.json().catch(() => ({}));
  if (answer.status === 401 && token === currentToken()) signOut(`The token was refused. ${sentence(detail)}`);
  throw new Problem(sentence(detail), answer.status, code);
}

export async function get<T>(path: string, signal?: AbortSignal): Promise<T> {
  return (await request(path, { signal })).json();
}

export async function post<T>(path: string, body: object): Promise<T> {
  return (await request(path, { method: "POST", body: JSON.stringify(body) })).json();
}

export interface Loaded<T> {
  data?: T;
  problem?: Problem;
}

interface Refresh {
  /** Milliseconds between loads, while the tab is in sight. */
  every?: number;
  /** Loads again when this changes, and keeps showing the last answer meanwhile. */
  after?: unknown;
}

/** Loads what `key` names, unless there is no key, and tries again after a failure that may pass. */
export function useLoad<T>(key: string | undefined, load: (signal: AbortSignal) => Promise<T>, refresh: Refresh = {}): Loaded<T> {
  const [loaded, setLoaded] = useState<Loaded<T> & { key?: string }>({});
  useEffect(() => {
    if (!key) return;
    const stop = new AbortController();
    let timer: number | undefined;
    const again = (wait: number, failures: number) => {
      timer = window.setTimeout(() => (document.hidden ? again(500, failures) : attempt(failures)), wait);
    };
    const attempt = async (failures: number) => {
      const { data, problem } = await load(stop.signal).then<Loaded<T>, Loaded<T>>(
        (data) => ({ data }),
        (problem) => ({ problem }),
      );
      if (stop.signal.aborted) return;
      setLoaded((last) => ({ key, problem, data: data ?? (last.key === key ? last.data : undefined) }));
      const mayPass = problem && !(problem.status >= 400 && problem.status < 500);
      if (refresh.every) again(refresh.every, 0);
      else if (mayPass) again(Math.min(1000 * 2 ** failures, 30_000), failures + 1);
    };
    attempt(0);
    return () => {
      stop.abort();
      clearTimeout(timer);
    };
  }, [key, refresh.after]);
  return loaded.key === key ? loaded : {};
}

export function useGet<T>(path: string | undefined, refresh?: Refresh): Loaded<T> {
  return useLoad(path, (signal) => get<T>(path ?? "", signal), refresh);
}

/** Runs what a button does, one call at a time, and keeps its failure for showing. */
export function useAction() {
  const [state, setState] = useState<{ busy?: boolean; problem?: Problem }>({});
  const run = async (action: () => Promise<unknown>) => {
    if (state.busy) return;
    setState({ busy: true });
    await action().then(
      () => setState({}),
      (problem) => setState({ problem }),
    );
  };
  return { ...state, run };
}
