import { type Bytes, Interruption, type JobSource } from "./source";
import type { BestJob, ListedJob, ListedProgram, Page, Program, Trial, Workers } from "./types";

export type Link = "up" | "lost" | "refused";

/** A network that has gone silent gives no error of its own. */
const USUAL_PATIENCE_MS = 15_000;
const GENERATING_PATIENCE_MS = 300_000;

/** What a proxy answers for a server that is away. */
const AWAY = [502, 504];
const BUSY = [429, 503];
const REFUSED = [401, 403];

export interface Listing {
  search: string;
  before: string;
}

/** The tune-server that the page came from. */
export class Server {
  onLink: (link: Link) => void = () => undefined;
  private readonly ahead = new Map<number, Promise<Trial[] | undefined>>();

  constructor(private readonly token: string | null) {}

  jobs(listing: Listing): Promise<Page<ListedJob>> {
    return this.page("jobs", "jobs", listing, 25);
  }

  bests(listing: Listing): Promise<Page<BestJob>> {
    return this.page("bests", "jobs", listing, 100);
  }

  programs(listing: Listing): Promise<Page<ListedProgram>> {
    return this.page("programs", "programs", listing, 25);
  }

  program(id: number): Promise<Program> {
    return this.json(`programs/${id}`);
  }

  workers(): Promise<Workers> {
    return this.json("workers");
  }

  /** The next request for all of this job's trials gets these, which may be a moment old. */
  fetchAhead(id: number): void {
    this.ahead.set(
      id,
      this.sourceOf(id)
        .trials(0)
        .catch(() => undefined),
    );
  }

  sourceOf(id: number): JobSource {
    const job = `jobs/${id}`;
    return {
      isLive: true,
      job: () => this.json(job),
      trials: async (after) => {
        const early = after === 0 ? this.ahead.get(id) : undefined;
        this.ahead.delete(id);
        if (early) return (await early) ?? [];
        return (await this.json<{ trials: Trial[] }>(`${job}/trials?after=${after}`)).trials;
      },
      trial: (number) => this.json(`${job}/trials/${number}`),
      original: () => this.bytes(`${job}/original`, USUAL_PATIENCE_MS),
      best: () => this.bytes(`${job}/best`, GENERATING_PATIENCE_MS),
      code: (number) => this.bytes(`${job}/trials/${number}/code`, GENERATING_PATIENCE_MS),
      space: (number) => this.json(`${job}/trials/${number}/space`, GENERATING_PATIENCE_MS),
    };
  }

  private async page<Item>(
    path: string,
    field: "jobs" | "programs",
    listing: Listing,
    limit: number,
  ): Promise<Page<Item>> {
    const query = new URLSearchParams({ ...listing, limit: String(limit) }).toString();
    const answer = await this.json<Record<typeof field, Item[]> & Pick<Page<Item>, "next_before">>(
      `${path}?${query}`,
    );
    return { items: answer[field], next_before: answer.next_before };
  }

  private async json<Value>(path: string, patience = USUAL_PATIENCE_MS): Promise<Value> {
    return JSON.parse(new TextDecoder().decode(await this.bytes(path, patience))) as Value;
  }

  private async bytes(path: string, patience: number): Promise<Bytes> {
    let response: Response;
    let body: Bytes;
    try {
      response = await fetch(`api/${path}`, {
        headers: this.token === null ? {} : { Authorization: `Bearer ${this.token}` },
        signal: AbortSignal.timeout(patience),
      });
      body = new Uint8Array(await response.arrayBuffer());
    } catch {
      this.onLink("lost");
      throw new Interruption("The server does not answer.");
    }
    const { status } = response;
    this.onLink(AWAY.includes(status) ? "lost" : REFUSED.includes(status) ? "refused" : "up");
    if (response.ok) return body;
    const why = new TextDecoder().decode(body).trim();
    throw [...AWAY, ...BUSY].includes(status) ? new Interruption(why) : new Error(why);
  }
}
