package jq

import (
	"github.com/itchyny/gojq"

	"audit-logger/internal/log/record"
)

// maxTexts bounds the passes over a chunk that required texts cost.
const maxTexts = 4

// requiredTexts returns, for each leading condition such as .a == "x" or .b == "y", the texts of which a
// line that passes it holds one, unless it has a \u. Such a condition fails on no record, and so hides no error.
func (f *Filter) requiredTexts(conditions []*gojq.Query) (all [][]string) {
	total := 0
	for _, condition := range conditions {
		var texts []string
		for _, choice := range operands(condition, gojq.OpOr) {
			text, ok := f.requiredText(choice)
			if total++; !ok || total > maxTexts {
				return all
			}
			texts = append(texts, text)
		}
		all = append(all, texts)
	}
	return all
}

// requiredText returns "x" with its quotes from .a == "x", or else the part of x that has only one spelling.
func (f *Filter) requiredText(q *gojq.Query) (text string, ok bool) {
	if q.Op != gojq.OpEq || !isField(q.Left) {
		return "", false
	}
	value, _ := f.literal(q.Right)
	text, ok = value.(string)
	if part := record.Verbatim(text); part != text {
		return part, true
	}
	return `"` + text + `"`, ok
}

// isField reports whether q is nothing but .name.
func isField(q *gojq.Query) bool {
	t := q.Term
	return t != nil && t.Type == gojq.TermTypeIndex && t.Index.Name != "" && len(t.SuffixList) == 0
}
