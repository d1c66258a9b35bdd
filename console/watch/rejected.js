// The rows that loads have rejected.
import { request } from "../base/api.js";
import { emptyNote, h, showDialog } from "../base/dom.js";
import { count } from "../base/format.js";
import { action } from "./watch.js";

// Only the path is taken, as the host is whatever the loader called this server.
const REPORT_PATH = /api\/[\w%.-]+\/[\w%.-]+\/_load_error_log\/\d+(?=,|$)/g;

async function showReports(paths) {
    const reports = await Promise.allSettled(paths.map((path) => request("GET", path)));
    const errors = reports.flatMap((report) => report.value?.Errors ?? []);
    showDialog(
        "Rejected rows",
        errors.length === 0
            ? emptyNote(reports[0].reason?.message)
            : h(
                  "ul.rejected",
                  errors.map((error) => h("li", error)),
              ),
    );
}

// A number, which opens the reports at `urls` if there are any.
export function rejectedRows(number, urls) {
    const paths = urls?.match(REPORT_PATH);
    if (!paths) {
        return count(number);
    }
    const link = action(count(number), () => showReports(paths), "danger");
    return Object.assign(link, { title: "Show the rejected rows", value: paths.join() });
}
