package verify

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"audit-logger/internal/log/record"
	"audit-logger/internal/plain"
)

// String returns the short form of a head, which fits a chat message. ReadHeads finds it in any text.
func (h Head) String() string { return fmt.Sprintf("audit-head %d = %s", h.Seq, h.Hash) }

// shortHeads finds the short heads in a text, wherever a chat or a mail program has broken and quoted its lines.
func shortHeads(text string) (heads []Head, err error) {
	short := regexp.MustCompile(`audithead(\d+)=([0-9a-f]{0,64})`)
	for _, match := range short.FindAllStringSubmatch(strings.ToLower(plain.Wording(text)), -1) {
		seq, err := strconv.ParseInt(match[1], 10, 64)
		if err != nil || seq == 0 || len(match[2]) < len(record.Hash{}) {
			return nil, errors.New("an audit-head in it is incomplete: copy the whole message")
		}
		heads = append(heads, Head{Seq: seq, Hash: record.Hash([]byte(match[2]))})
	}
	return heads, nil
}
