package summary

import (
	"fmt"
	"strings"

	"audit-logger/internal/plain"
)

// cell is the HTML of a table's cell, without the end tag, which is optional. Only this file makes one.
type cell string

const (
	wideCell   cell = "<td>"
	briefCell  cell = `<td class="brief">`
	numberCell cell = `<td class="number">`
)

// What is marked noinline is called in so many places that inlining it would cost the binary 15 KB.

//go:noinline
func words(text string) cell { return wideCell.with("", "", text) }

//go:noinline
func brief(text string) cell { return briefCell.with("", "", text) }

func number(n int64) cell { return numberCell.with("", "", plain.Number(n)) }

// logged sets what others wrote apart from the page's own words.
//
//go:noinline
func logged(text string) cell { return wideCell.quote("", text) }

//go:noinline
func (c cell) quote(label, text string) cell { return c.with("logged", label, text) }

func (c cell) note(text string) cell { return c.with("note", "", text) }

// with adds a line, unless there is no text. The label is in the page's own words.
func (c cell) with(class, label, text string) cell {
	if text == "" {
		return c
	}
	if label != "" {
		label = markup("span", "note", plain.Line(label))
	}
	return c + cell("<div>"+label+markup("bdi", class, plain.Clip(text, maxCellText))+"</div>")
}

// place names a record.
func place(seq int64, ts string) cell {
	return brief(fmt.Sprintf("#%d", seq)).note(moment(ts))
}

// moment returns a "ts" to the second.
func moment(ts string) string {
	seconds, _, _ := strings.Cut(ts, ".")
	return strings.Replace(seconds, "T", " ", 1)
}

// table keeps its first rows, and counts the others.
type table struct {
	html    string
	numeric []bool // of each column
	rows    int
}

//go:noinline
func (t *table) add(row ...cell) {
	t.rows++
	if t.rows > maxRows {
		return
	}
	t.html += "<tr>"
	for _, c := range row {
		t.html += string(c)
		if t.rows == 1 {
			t.numeric = append(t.numeric, strings.HasPrefix(string(c), string(numberCell)))
		}
	}
}

// fact adds a row to a table of names and values.
func (t *table) fact(name, format string, args ...any) {
	t.add(brief(name), words(fmt.Sprintf(format, args...)))
}

func (t *table) isEmpty() bool { return t.rows == 0 }

// table writes nothing if there are no rows.
func (p *page) table(t *table, headings ...string) {
	if t.isEmpty() {
		return
	}
	p.html.WriteString("<table><thead><tr>")
	for i, heading := range headings {
		class := ""
		if t.numeric[i] {
			class = "number"
		}
		p.element("th", class, heading)
	}
	p.html.WriteString("</thead><tbody>" + t.html + "</table>\n")
	if t.rows > maxRows {
		p.warn("Left out of this table: %s. The export has them.", plain.Count(t.rows-maxRows, "more row"))
	}
}
