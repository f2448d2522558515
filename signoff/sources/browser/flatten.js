// One frame as plain HTML: shadow DOM and inner frames in their places, computed styles inline.
// Gives null if that is longer than `limit`.
({ inner, limit }) => {
  const { shadowOf, frames } = window.__signoff;
  const VOID = /^(area|br|col|embed|hr|img|input|meta|source|track|wbr)$/;
  const UNSEEN = /^(style|link|base|template|noscript|noframes|noembed)$/;
  // What CSS writes may be part of a price. Bullets, arrows and icon fonts are not.
  const MEANINGFUL = /[\p{L}\p{N}\p{Sc}%.,✓✔✗✘]/u;
  const MIN_FRAME_PIXELS = 20;
  const parts = [];
  let length = 0;
  let unread = 0;

  const write = (text) => {
    length += text.length;
    parts.push(text);
  };
  const escaped = (text) => text.replace(/[&<>"]/g, (sign) => `&#${sign.charCodeAt(0)};`);

  const raised = (element, style) => {
    if (style.verticalAlign !== "baseline" && style.display.startsWith("inline")) {
      return style.verticalAlign;
    }
    // Cents are as often raised by a flex box or an offset. That shows only in where they end up.
    const before = element.previousSibling;
    if (!before || !/^\s*\d{1,2}\s*$/.test(element.textContent)) return "baseline";
    if (!/\d\s*$/.test(before.textContent)) return "baseline";
    const [left, own] = [before, element].map((node) => {
      const range = document.createRange();
      range.selectNodeContents(node);
      return range.getBoundingClientRect();
    });
    const beside = Math.abs(own.left - left.right) < own.height && own.bottom > left.top;
    const above = own.height < left.height && own.bottom < left.bottom - left.height / 4;
    return beside && above ? "super" : "baseline";
  };

  const styleOf = (element, style) => {
    const align = raised(element, style);
    return [
      `display:${align === "super" && style.display !== "none" ? "inline" : style.display}`,
      `visibility:${style.visibility}`,
      `text-decoration:${style.textDecorationLine}`,
      `vertical-align:${align}`,
    ].join(";");
  };

  const writeGenerated = (element, which) => {
    const style = getComputedStyle(element, which);
    const text = /^"([^"\\]*)"$/.exec(style.content)?.[1];
    if (text && MEANINGFUL.test(text) && style.display !== "none") write(escaped(text));
  };

  const writeChildren = (element) => {
    const assigned = element.localName === "slot" ? (element.assignedNodes?.() ?? []) : [];
    const children = assigned.length ? assigned : (shadowOf(element) ?? element).childNodes;
    for (const child of children) {
      if (length > limit) return;
      if (child.nodeType === Node.TEXT_NODE) write(escaped(child.data));
      if (child.nodeType === Node.ELEMENT_NODE) writeElement(child);
    }
  };

  const writeFrame = (element) => {
    const { width, height } = element.getBoundingClientRect();
    if (Math.min(width, height) < MIN_FRAME_PIXELS) return;
    if (frames.has(element)) write(frames.get(element));
    else unread++;
  };

  const writeElement = (element) => {
    const name = element.localName;
    if (UNSEEN.test(name)) return;
    if (name === "slot") return writeChildren(element);
    if (name === "script") {
      const data = element.type === "application/ld+json" && !inner ? element.text : "";
      const type = data && ' type="application/ld+json"';
      return write(`<script${type}>${data.replaceAll("<", "\\u003c")}</script>`);
    }
    const isFrame = name === "iframe" || name === "frame" || frames.has(element);
    const isTop = name === "body" || name === "frameset";
    const tag = isTop ? (inner || element !== document.body ? "div" : "body") : isFrame ? "div" : name;
    const style = getComputedStyle(element);
    write(`<${tag}`);
    for (const { name: key, value } of element.attributes) {
      if (key === "style" || key === "srcdoc" || value.startsWith("data:")) continue;
      const isLink = key === "href" && typeof element.href === "string" && value[0] !== "#";
      write(` ${escaped(key)}="${escaped(isLink ? element.href : value)}"`);
    }
    write(` style="${styleOf(element, style)}">`);
    if (VOID.test(tag)) return;
    if (isFrame) {
      writeFrame(element);
    } else {
      writeGenerated(element, "::before");
      writeChildren(element);
      writeGenerated(element, "::after");
    }
    write(`</${tag}>`);
  };

  const top = inner ? document.body : document.documentElement;
  if (top) writeElement(top);
  return length > limit ? null : [parts.join(""), unread];
};
