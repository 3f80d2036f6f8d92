package summary

import (
	"bytes"
	_ "embed"
	"fmt"
	"strings"

	"audit-logger/internal/plain"
)

//go:embed style.css
var styleSheet string

// These keep the page's size apart from the export's.
const (
	maxRows      = 50
	maxCellText  = 500 // characters
	maxBlockText = 8 << 10
)

// page builds HTML. Its methods take text and never markup, so nothing that is logged can become any.
// html/template would keep the linker from dropping unused methods, and so add megabytes to the binary.
type page struct{ html bytes.Buffer }

func (p *page) open(title string) {
	p.html.WriteString(`<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<style>` + styleSheet + "</style>\n")
	p.element("title", "", title)
	p.element("h1", "", title)
}

// element writes one line of text.
func (p *page) element(tag, class, text string) {
	p.html.WriteString(markup(tag, class, plain.Line(text)))
}

// markup is the only place where text meets HTML. Its tag and class are constants.
// Text never goes into an attribute, and package html would add its table of entities to the binary.
func markup(tag, class, text string) string {
	text = strings.ReplaceAll(text, "&", "&amp;")
	text = strings.ReplaceAll(text, "<", "&lt;")
	text = strings.ReplaceAll(text, ">", "&gt;")
	return fmt.Sprintf("<%s class=%q>%s</%[1]s>\n", tag, class, text)
}

func (p *page) section(title string)    { p.element("h2", "", title) }
func (p *page) subsection(title string) { p.element("h3", "", title) }

func (p *page) say(format string, args ...any) { p.element("p", "", fmt.Sprintf(format, args...)) }
func (p *page) warn(format string, args ...any) {
	p.element("p", "warning", fmt.Sprintf(format, args...))
}

// block writes text of several lines, such as a policy or a command.
func (p *page) block(text string) {
	shown := plain.Prefix(text, maxBlockText)
	p.html.WriteString(markup("pre", "", plain.Block(strings.ReplaceAll(shown, "\r\n", "\n"))))
	if len(shown) < len(text) {
		p.say("The text goes on in the export.")
	}
}
