package describe_test

import (
	"testing"

	"audit-logger/internal/action/describe"
	"audit-logger/internal/log/record"
)

func TestAnApprovalOfAReleasedLogIsNobodys(t *testing.T) {
	approval := record.Envelope{Event: record.Approval, Action: "allow-once", Sender: "1002", AlsoFrom: "1003"}
	if d := describe.Record(&record.Record{Envelope: approval}); d.Who != "" || d.Sender != "" {
		t.Errorf("%+v", d)
	}
}
