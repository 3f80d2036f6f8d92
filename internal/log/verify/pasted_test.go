package verify_test

import (
	"slices"
	"strings"
	"testing"

	"audit-logger/internal/log/record"
	"audit-logger/internal/log/verify"
)

func TestAShortHeadIsFoundAsPasted(t *testing.T) {
	head := verify.Head{Seq: 1234, Hash: record.Sum([]byte("a"))}
	message := "Audit digest\n```\n3 calls\n" + head.String() + "\n```\nface the facts"
	pastes := []string{
		message,
		"\ufeff[02/01/2027 09:00] Agent: “" + strings.ReplaceAll(message, "\n", "\r\n") + "”",
		`{"text": "` + strings.ReplaceAll(message, "\n", `\n`) + `"}`,
		strings.ReplaceAll(message, " ", "\u00a0"),
	}
	for at := range message {
		pastes = append(pastes, "> "+message[:at]+"\r\n> > "+message[at:])
	}
	for _, paste := range pastes {
		got, err := verify.ReadHeads(strings.NewReader(paste))
		if err != nil || !slices.Equal(got, []verify.Head{head}) {
			t.Errorf("%q gives %v, %v", paste, got, err)
		}
	}
}

func TestNoPastedHeadIsPassedOver(t *testing.T) {
	whole := verify.Head{Seq: 7, Hash: record.Sum([]byte("a"))}.String()
	if got, err := verify.ReadHeads(strings.NewReader(whole + "\nand\n" + whole)); err != nil || len(got) != 2 {
		t.Errorf("two heads give %v, %v", got, err)
	}
	for _, broken := range []string{whole[:60] + "…", `{"seq":9,"ts":"2027`} {
		if _, err := verify.ReadHeads(strings.NewReader(whole + "\n" + broken)); err == nil {
			t.Errorf("%q was passed over", broken)
		}
	}
}
