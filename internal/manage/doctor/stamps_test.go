package doctor

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"audit-logger/internal/host"
	"audit-logger/internal/log/logtest"
	"audit-logger/internal/log/record"
	"audit-logger/internal/log/verify"
)

func TestStamping(t *testing.T) {
	p := newPatient(t)
	expect := func(status host.Status, words string) {
		t.Helper()
		if c := named(p.examine(), "stamping"); c.Status != status || !strings.Contains(fmt.Sprint(c), words) {
			t.Errorf("%+v, want %q", c, words)
		}
	}
	expect("", "")
	const settings = "timestamp: {url: 'http://127.0.0.1/', certificate: %q}"
	p.write(p.Config(), fmt.Sprintf(settings, "gone.pem"))
	expect(host.Warn, "gone.pem")
	p.write(p.Config(), fmt.Sprintf(settings, logtest.NewAuthority(t).Root))
	p.Clock = p.Clock.Add(11 * time.Minute)
	expect(host.Warn, "behind by 3 records")
	p.Add(*verify.TokenRecord(verify.Head{Seq: 3, Hash: record.Zero()}, p.Clock, nil), record.Content{})
	p.Clock = p.Clock.Add(time.Hour)
	expect(host.OK, "stamped up to record 3")
}
