// A review in the browser's storage holds for as long as the page's own is the one that it replaced.
const one = (selector, within = document) => within.querySelector(selector);
const reviewOf = (crack) => JSON.stringify([crack.status, crack.remark]);

function withStorage(use) {
  try {
    use(localStorage);
  } catch {
    one("#kept").className = "alarm";
    one("#kept").textContent = "This browser keeps nothing. Save cracks.json before you close the page.";
  }
}

function tally() {
  const count = (status) => `${survey.cracks.filter((crack) => crack.status === status).length} ${status}`;
  if (survey.cracks.length) one("#tally").textContent = `${["confirmed", "rejected", "unreviewed"].map(count).join(", ")}.`;
}

document.querySelectorAll("article").forEach((article, index) => {
  const crack = survey.cracks[index], printed = reviewOf(crack), key = `keelwatch ${location.pathname} ${article.dataset.key}`;
  const show = () => {
    article.className = one(".status", article).textContent = crack.status;
    one(".remark", article).textContent = crack.remark;
    for (const button of article.querySelectorAll(".verdict")) button.ariaPressed = button.value === crack.status;
  };
  const change = (fields) => {
    Object.assign(crack, fields);
    withStorage((storage) => storage.setItem(key, JSON.stringify({ printed, review: [crack.status, crack.remark] })));
    show();
    tally();
  };
  withStorage((storage) => {
    const kept = JSON.parse(storage.getItem(key));
    if (kept?.printed === printed) [crack.status, crack.remark] = kept.review;
  });
  one("textarea", article).value = crack.remark;
  one("textarea", article).oninput = (event) => change({ remark: event.target.value });
  for (const button of article.querySelectorAll(".verdict")) {
    button.onclick = () => change({ status: crack.status === button.value ? "unreviewed" : button.value });
  }
  show();
});
tally();

function download(name, text) {
  Object.assign(document.createElement("a"), { href: URL.createObjectURL(new Blob([text])), download: name }).click();
}

function cell(value) {
  if (typeof value !== "string") return value ?? "";
  return `"${value && table.formulaStarts.includes(value[0]) ? "'" : ""}${value.replaceAll('"', '""')}"`;
}

one("#print").onclick = () => print();
one("#save-json").onclick = () => download("cracks.json", JSON.stringify(survey, null, 1));
one("#save-csv").onclick = () => {
  const rows = table.rows.map((row, index) => row.map((value, column) => survey.cracks[index][table.columns[column]] ?? value));
  download("cracks.csv", "\ufeff" + [table.columns, ...rows].map((row) => row.map(cell).join(",") + "\r\n").join(""));
};
