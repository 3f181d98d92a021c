import "./style/theme.css";
import "./style/page.css";
import "./style/parts.css";
import "./style/plots.css";
import "./style/code.css";

import { render } from "preact";

import { Dashboard, ReportPages } from "./app";
import type { Report } from "./data/report_source";
import { Server } from "./data/server";

const report = document.getElementById("report")?.textContent;
const token = new URLSearchParams(location.search).get("token");
render(
  report ? (
    <ReportPages report={JSON.parse(report) as Report} />
  ) : (
    <Dashboard server={new Server(token)} />
  ),
  document.getElementById("page") ?? document.body,
);
