import "./style/theme.css";
import "./style/page.css";
import "./style/parts.css";
import "./style/plots.css";
import "./style/code.css";

import { server } from "./data/head_start";

import { render } from "preact";

import { Dashboard, ReportPages } from "./app";
import type { Report } from "./data/report_source";

const report = document.getElementById("report")?.textContent;
render(
  report ? <ReportPages report={JSON.parse(report) as Report} /> : <Dashboard server={server} />,
  document.getElementById("page") ?? document.body,
);
