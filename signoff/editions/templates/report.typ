// Shows what pdf.py hands over. A string is only ever shown, so no text can become markup.
#let report = json(bytes(sys.inputs.report))
#let (ink, muted, accent) = (rgb("#1c2330"), rgb("#5b6575"), rgb("#2457d6"))
#let (hairline, tint) = (0.5pt + rgb("#c9d0db"), rgb("#f3f5f9"))
#let way(right-to-left) = if right-to-left { rtl } else { ltr }
#let margin-side = if report.rtl { right } else { left }

#set document(title: if report.title != "" { report.title })
#set text(font: report.fonts, size: 10.5pt, fill: ink, dir: way(report.rtl))
#set par(leading: 0.7em, spacing: 1.15em)
#set list(spacing: 0.9em, indent: 2pt)
#set enum(spacing: 0.9em, indent: 2pt)
#set page(paper: "a4", margin: (x: 24mm, y: 22mm), footer: context {
  set text(size: 8pt, fill: muted)
  grid(columns: (1fr, auto), gutter: 1em, report.title, text(dir: ltr, counter(page).display("1 / 1", both: true)))
})
#show heading: set block(above: 1.6em, below: 0.85em)
#show heading: set text(size: 11pt)
#show heading.where(level: 1): set text(size: 21pt)
#show heading.where(level: 1): set block(above: 0.6em, below: 0.9em)
#show heading.where(level: 2): set text(size: 13.5pt)
#show link: set text(fill: accent)

#let panel(fill, body) = block(width: 100%, fill: fill, inset: 10pt, radius: 3pt, body)

#let grid-of(node, shown) = {
  let (header, ..rows) = node.children.map(row => row.children.map(shown))
  let sides = (left: left, center: center, right: right)
  if node.chart != none {
    let chart = image.with(bytes(node.chart.svg), format: "svg", alt: node.chart.alt)
    block(width: 100%, below: 0.4em, align(center, context {
      if measure(chart(width: 330pt)).height > 600pt { chart(height: 600pt) } else { chart(width: 330pt) }
    }))
  }
  set text(size: if header.len() > 9 { calc.min(6.5pt, 75pt / header.len()) } else if header.len() > 6 { 8pt } else { 9.5pt })
  let made(columns) = table(
    columns: columns,
    align: node.sides.map(side => sides.at(side, default: margin-side)),
    inset: (x: 0.6em, y: 0.65em),
    fill: (_, y) => if y == 0 { tint },
    stroke: (bottom: hairline, rest: none),
    table.header(..header.map(strong)),
    ..rows.flatten(),
  )
  // A table with room to spare shares it out. Any other gives each column what it needs.
  layout(room => {
    let widths = range(header.len()).map(at => calc.max(
      ..(strong(header.at(at)), ..rows.map(row => row.at(at))).map(cell => measure(cell).width),
    ) + 1.2em.to-absolute())
    let whole = made(if widths.sum() < room.width { widths.map(width => width / 1pt * 1fr) } else { header.len() })
    block(breakable: measure(whole, width: room.width).height > 200pt, whole)
  })
}

#let shown(node) = {
  if type(node) == str { return node }
  let kind = node.kind
  if kind == "Table" { return grid-of(node, shown) }
  if kind == "List" {
    let items = node.children.map(item => if item.number == none { list.item(shown(item)) } else {
      enum.item(item.number, shown(item))
    })
    return block(width: 100%, text(dir: way(node.rtl), items.join()))
  }
  let inside = node.at("children", default: ()).map(shown).sum(default: [])
  if kind == "Heading" { align(margin-side, text(dir: way(node.rtl), heading(level: node.level, inside))) }
  else if kind == "Paragraph" { align(margin-side, text(dir: way(node.rtl), par(inside))) }
  else if kind == "Cell" { text(dir: way(node.rtl), [#inside]) }
  else if kind == "Quote" { block(inset: (x: 10pt, y: 2pt), stroke: (left: 2pt + rgb("#dde2ea")), inside) }
  else if kind == "Rule" { line(length: 100%, stroke: hairline) }
  else if kind == "Break" { linebreak() }
  else if kind == "bold" { strong(inside) }
  else if kind == "italic" { emph(inside) }
  else if kind == "struck" { strike(inside) }
  else if kind == "code" { raw(node.text) }
  else if kind == "pre" { panel(tint, text(dir: ltr, raw(node.text, block: true))) }
  else if kind == "link" { link(node.url, inside) }
  else if kind == "mark" { text(size: 0.78em, fill: muted, if node.url == none { node.text } else { link(node.url, node.text) }) }
  else { inside }
}

#if report.preface != () { panel(rgb("#fff4d6"), report.preface.map(shown).join()) }
#align(margin-side, text(size: 9pt, fill: muted, dir: ltr, report.dateline))
#report.body.map(shown).join()

#set text(dir: ltr, size: 9pt)
#if report.notes != () { panel(tint, report.notes.map(par).join()) }
#if report.sources != () {
  heading(level: 3)[Sources]
  grid(columns: (auto, 1fr), column-gutter: 0.8em, row-gutter: 1em, ..report.sources.map(source => (
    text(fill: muted, source.label),
    {
      let place = if source.url != none { link(source.url, source.place) }
      (source.name, place, ..source.remarks).filter(part => part not in ("", none)).join(" · ")
      for quote in source.quotes { linebreak() + text(fill: muted, "“" + quote + "”") }
    },
  )).flatten())
}
#block(above: 1.8em, width: 100%, inset: (top: 0.9em), stroke: (top: hairline), text(fill: muted, report.stamp))
