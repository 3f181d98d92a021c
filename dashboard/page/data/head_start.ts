// Runs before the other modules, so that a large job's trials are on their way while those load.

import { Server } from "./server";

export const server = new Server(new URLSearchParams(location.search).get("token"));

const job = /^#\/jobs\/(\d+)/.exec(location.hash)?.[1];
if (job && !document.getElementById("report")) server.fetchAhead(Number(job));
