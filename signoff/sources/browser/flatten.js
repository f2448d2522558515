// One frame as plain HTML: shadow DOM and inner frames in their places, computed styles inline.
// Gives null if that is longer than `limit`.
({ inner, limit }) => {
  const { shadowOf, frames } = window.__signoff;
  const VOID = /^(area|br|col|embed|hr|img|input|meta|source|track|wbr)$/;
  const UNSEEN = /^(style|link|base|template|noscript|noframes|noembed)$/;
  // What CSS writes may be part of a price. Bullets, arrows and icon fonts are not.
  const MEANINGFUL = /[\p{L}\p{N}\p{Sc}%.,✓✔✗✘]/u;
  const MIN_FRAME_PIXELS = 20;
  const MAX_GAP_PIXELS = 2.5;
  const LONGEST_PRICE = 24;
  const ROW_AS = { "inline-flex": "inline" };
  const SPACING = ["margin-left", "margin-right", "padding-left", "padding-right", "column-gap"];
  const parts = [];
  let length = 0;

  const write = (text) => {
    length += text.length;
    parts.push(text);
  };
  const escaped = (text) => text.replace(/[&<>"]/g, (sign) => `&#${sign.charCodeAt(0)};`);

  const boxOf = (node) => {
    const range = document.createRange();
    range.selectNodeContents(node);
    return range.getBoundingClientRect();
  };
  const textBefore = (node) => {
    do node = node.previousSibling;
    while (node && (!node.textContent.trim() || !boxOf(node).width));
    return node;
  };
  const beside = (left, own) =>
    Math.abs(own.left - left.right) < left.height && own.bottom > left.top && own.top < left.bottom;

  // A price set as a row of boxes, such as its sign, its amount and its cents, is one line.
  const isRowOfBoxes = (element, style) =>
    style.display.endsWith("flex") &&
    style.flexDirection === "row" &&
    element.textContent.replace(/\s/g, "").length <= LONGEST_PRICE &&
    /\d/.test(element.textContent);

  // Cents are as often raised by a box or an offset, which shows only in where they end up.
  const isRaised = (element) => {
    const before = /^\s*\d\d?\s*$/.test(element.textContent) && textBefore(element);
    if (!before || !/\d\s*$/.test(before.textContent)) return false;
    const [left, own] = [boxOf(before), boxOf(element)];
    const above = own.height < left.height && own.bottom < left.bottom - left.height / 4;
    return above && beside(left, own);
  };

  const styleOf = (element, style, inRow) => {
    const leaf = !element.firstElementChild && style.display !== "none";
    const raised = leaf && isRaised(element);
    // Whole sections fade in, so only a bare figure is taken to be hidden in these ways.
    const blank = style.opacity === "0" || style.fontSize === "0px";
    const hidden = leaf && blank && !/\p{L}/u.test(element.textContent);
    // A row is written as a line of text, with a space wherever there is a gap.
    const own = isRowOfBoxes(element, style) ? (ROW_AS[style.display] ?? "block") : style.display;
    const display = (raised || inRow) && own !== "none" ? "inline" : own;
    const rules = [
      `display:${display}`,
      `visibility:${hidden ? "hidden" : style.visibility}`,
      `vertical-align:${raised ? "super" : style.verticalAlign}`,
    ];
    // A line through an element runs through all that it holds, whatever they compute.
    if (style.textDecorationLine.includes("line-through")) {
      rules.push("text-decoration:line-through");
    }
    if (element.parentElement && style.fontSize !== getComputedStyle(element.parentElement).fontSize) {
      rules.push(`font-size:${style.fontSize}`);
    }
    for (const name of raised || inRow ? [] : SPACING) {
      const value = style.getPropertyValue(name);
      if (parseFloat(value) > 0) rules.push(`${name}:${value}`);
    }
    return rules.join(";");
  };

  const isSetApart = (node) => {
    const before = node.textContent.trim() && textBefore(node);
    if (!before || (node.nodeType === Node.ELEMENT_NODE && isRaised(node))) return false;
    const [left, own] = [boxOf(before), boxOf(node)];
    return !beside(left, own) || own.left - left.right > MAX_GAP_PIXELS;
  };

  const writeGenerated = (element, which) => {
    const style = getComputedStyle(element, which);
    const text = /^"([^"\\]*)"$/.exec(style.content)?.[1];
    if (text && MEANINGFUL.test(text) && style.display !== "none") write(escaped(text));
  };

  const writeChildren = (element, isRow) => {
    const assigned = element.localName === "slot" ? (element.assignedNodes?.() ?? []) : [];
    const children = assigned.length ? assigned : (shadowOf(element) ?? element).childNodes;
    for (const child of children) {
      if (length > limit) return;
      if (child.nodeType === Node.COMMENT_NODE) continue;
      if (isRow && isSetApart(child)) write(" ");
      if (child.nodeType === Node.TEXT_NODE) {
        // White space between two boxes is not drawn.
        const bare = isRow && !child.data.trim() && !boxOf(child).width;
        write(bare ? "" : escaped(child.data));
      }
      if (child.nodeType === Node.ELEMENT_NODE) writeElement(child, isRow);
    }
  };

  const writeFrame = (element) => {
    const { width, height } = element.getBoundingClientRect();
    if (Math.min(width, height) < MIN_FRAME_PIXELS) return;
    if (frames.has(element)) write(frames.get(element));
    else write(`<iframe src="${escaped(element.src ?? "")}"></iframe>`);
  };

  const writeElement = (element, inRow) => {
    const name = element.localName;
    if (UNSEEN.test(name)) return;
    if (name === "slot") return writeChildren(element);
    if (name === "script") {
      const data = element.type === "application/ld+json" && !inner ? element.text : "";
      const type = data && ' type="application/ld+json"';
      return write(`<script${type}>${data.replaceAll("<", "\\u003c")}</script>`);
    }
    const isFrame = name === "iframe" || name === "frame" || frames.has(element);
    const isBox = isFrame || name === "body" || name === "frameset";
    const tag = element === document.body && !inner ? "body" : isBox ? "div" : name;
    const style = getComputedStyle(element);
    write(`<${tag}`);
    for (const { name: key, value } of element.attributes) {
      if (key === "style" || key === "srcdoc" || value.startsWith("data:")) continue;
      const isLink = key === "href" && typeof element.href === "string" && value[0] !== "#";
      write(` ${escaped(key)}="${escaped(isLink ? element.href : value)}"`);
    }
    write(` style="${styleOf(element, style, inRow)}">`);
    if (VOID.test(tag)) return;
    if (isFrame) {
      writeFrame(element);
    } else {
      writeGenerated(element, "::before");
      writeChildren(element, isRowOfBoxes(element, style));
      writeGenerated(element, "::after");
    }
    write(`</${tag}>`);
  };

  const top = inner ? document.body : document.documentElement;
  if (top) writeElement(top);
  return length > limit ? null : parts.join("");
};
