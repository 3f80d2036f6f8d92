package review

import (
	"audit-logger/internal/judge/rules"
	"audit-logger/internal/log/record"
	"audit-logger/internal/log/verify"
)

// An intruder who has the key can sign for damage too, so the owner hears of every repair.
var (
	damageAccepted = check{BlindSpot, "damage-accepted", rules.High, "a repair signed for what is missing or altered"}
	repaired       = check{BlindSpot, "repaired", rules.Medium, "the log was repaired"}
)

func onlyMended(r *record.Record) bool { return r.Action == verify.Mended }

func repairDetail(r *record.Record) string {
	return verify.DescribeRepair(&r.Envelope) + " (" + r.Reason + ")"
}
