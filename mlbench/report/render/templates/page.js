"use strict";

// A cell sorts by the figure that it starts with, else by its text. Gaps stay last.
function sortKey(cell) {
  const text = cell.textContent.trim().replace("−", "-");
  const power = text.match(/^(\d+)\^(-?\d+)/);
  const figure = text.match(/^[-+]?\d[\d,]*(\.\d+)?(e[-+]?\d+)?/);
  if (power) return power[1] ** power[2];
  if (figure) return Number(figure[0].replaceAll(",", ""));
  if (text === "∞") return Infinity;
  return text === "" || text === "–" ? null : text;
}

function compare(a, b, sign) {
  if (a === null || b === null) return (a === null) - (b === null);
  if (typeof a === "number" && typeof b === "number") return sign * ((a > b) - (a < b));
  return sign * String(a).localeCompare(String(b), undefined, { numeric: true });
}

// A click on a header sorts upwards, the next downwards, and the third restores the order.
function makeSortable(table) {
  const headers = [...table.tHead.rows[0].cells];
  const bodies = [...table.tBodies].map((body) => [body, [...body.querySelectorAll("tr:not(.title, .foot)")]]);
  headers.forEach((header, column) => {
    const button = document.createElement("button");
    button.title = "Sort";
    button.append(...header.childNodes);
    header.append(button);
    header.addEventListener("click", () => {
      const sign = { ascending: -1, descending: 0 }[header.getAttribute("aria-sort")] ?? 1;
      headers.forEach((each) => each.removeAttribute("aria-sort"));
      if (sign) header.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
      const order = (a, b) => sign && compare(sortKey(a.cells[column]), sortKey(b.cells[column]), sign);
      for (const [body, rows] of bodies) {
        const footer = body.querySelector(".foot");
        [...rows].sort(order).forEach((row) => body.insertBefore(row, footer));
      }
    });
  });
}

async function copy(text) {
  try {
    await navigator.clipboard.writeText(text);
    return true;
  } catch {
    // A page served over plain HTTP has no navigator.clipboard.
    const area = document.body.appendChild(document.createElement("textarea"));
    area.style.position = "fixed";
    area.value = text;
    area.select();
    const isCopied = document.execCommand("copy");
    area.remove();
    return isCopied;
  }
}

function addCopyButton(figure) {
  const button = figure.appendChild(document.createElement("button"));
  const reset = () => (button.textContent = "Copy LaTeX");
  button.className = "copy";
  button.addEventListener("click", async () => {
    button.textContent = (await copy(figure.dataset.latex)) ? "Copied" : "The browser refused to copy";
    setTimeout(reset, 2000);
  });
  reset();
}

document.querySelectorAll("table").forEach(makeSortable);
document.querySelectorAll("[data-latex]").forEach(addCopyButton);
