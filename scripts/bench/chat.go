//go:build unix

package main

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"strings"
	"time"
)

// ownersAudit is what the plugin passes on when an owner types /audit.
const ownersAudit = `{"args":"","channel":"telegram","senderId":"1001","senderIsOwner":true,"from":"telegram:1001"}`

// audit compares /audit on a year with the same on its last month, plain and gzipped.
func (b *bench) audit() {
	// The log is cached, and /audit looks at the 24 hours before now.
	var lastDay bytes.Buffer
	events := bufio.NewWriter(&lastDay)
	day := workload{seed: b.seed, records: b.records / 365, span: 24 * time.Hour}
	check(errors.Join(day.write(events), events.Flush()))
	for i, s := range []state{b.clone(b.huge(), math.MaxInt), b.zipped()} {
		hook := b.on(s, "hook", "--stream")
		hook.stdin = func() io.Reader { return bytes.NewReader(lastDay.Bytes()) }
		hook.run(nil)
		month := b.clone(s, math.MaxInt)
		b.on(month, "prune", "--older-than", "31d", "--yes").run(nil)

		onYear, onMonth := b.auditOn(s), b.auditOn(month)
		var answer strings.Builder
		first, _ := onYear.run(&answer)
		if !strings.Contains(answer.String(), "Audit review") || answer.String() != string(onYear.output()) {
			check(fmt.Errorf("/audit failed, or its second answer differs: %s", answer.String()))
		}
		t := race(7, onYear, onMonth)
		b.row("`/audit`, on a year"+[]string{"", ", gzipped"}[i], duration(t[0]),
			fmt.Sprintf("on a month %s (%.1f×). The first time %s", duration(t[1]), ratio(t[0], t[1]), duration(first)),
			"at most 2×", verdict(ratio(t[0], t[1]) <= 2))
	}
}

func (b *bench) auditOn(s state) program {
	p := b.on(s, "chat", "answer")
	p.stdin = func() io.Reader { return strings.NewReader(ownersAudit) }
	return p
}
