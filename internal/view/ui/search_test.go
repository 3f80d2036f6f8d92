package ui

import (
	"strings"
	"testing"

	"audit-logger/internal/action"
	"audit-logger/internal/action/describe"
	"audit-logger/internal/host/hosttest"
	"audit-logger/internal/log/logtest"
	"audit-logger/internal/log/store"
)

func TestEveryWordOfARowFindsIt(t *testing.T) {
	source, rows := store.Source{Paths: []string{"../../../testdata/sample-log/logs"}}, 0
	l := logtest.New(t)
	query := action.Query{Records: everyRecord}
	l.Must(hosttest.Model(l.Paths).Read(t.Context(), source, query, func(e action.Entry) error {
		rows++
		d := describe.Entry(e)
		for word := range strings.FieldsSeq(strings.Join([]string{d.Who, d.Title, d.Detail, d.Error, d.Outcome}, " ")) {
			if s := (search{terms: termsOf(strings.ToUpper(word))}); !s.matches(e) {
				t.Errorf("%q does not find record %d", word, d.Seq)
			}
		}
		return nil
	}))
	if rows == 0 {
		t.Error("no row was read")
	}
}
