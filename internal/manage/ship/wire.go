package ship

import (
	"encoding/binary"
	"iter"
	"maps"
	"slices"
	"strings"
	"time"

	"audit-logger/internal/log/record"
)

// The few protobuf messages of OTLP's logs service are encoded here, because
// generated code would add megabytes and start-up time to every event. The
// numbers are those of opentelemetry/proto/{logs,common,resource}/v1.

const (
	wireVarint  = 0
	wireFixed64 = 1
	wireBytes   = 2
	wireFixed32 = 5

	severityInfo = 9
	severityWarn = 13

	scopeName = "audit-logger"
)

func appendTag(b []byte, number, kind uint64) []byte { return binary.AppendUvarint(b, number<<3|kind) }

func appendVarint(b []byte, number, value uint64) []byte {
	return binary.AppendUvarint(appendTag(b, number, wireVarint), value)
}

func appendTime(b []byte, number uint64, t time.Time) []byte {
	return binary.LittleEndian.AppendUint64(appendTag(b, number, wireFixed64), uint64(max(0, t.UnixMilli()))*1e6)
}

func appendText(b []byte, number uint64, text string) []byte {
	text = strings.ToValidUTF8(text, "\ufffd") // a receiver may refuse the whole request otherwise
	return append(binary.AppendUvarint(appendTag(b, number, wireBytes), uint64(len(text))), text...)
}

// appendMessage appends the message that fill writes, and then puts its length before it.
func appendMessage(b []byte, number uint64, fill func([]byte) []byte) []byte {
	b = appendTag(b, number, wireBytes)
	start := len(b)
	b = fill(b)
	var length [binary.MaxVarintLen64]byte
	return slices.Insert(b, start, length[:binary.PutUvarint(length[:], uint64(len(b)-start))]...)
}

// appendAttribute appends a KeyValue with a string, unless that is empty.
func appendAttribute(b []byte, number uint64, key, value string) []byte {
	if value == "" {
		return b
	}
	return appendMessage(b, number, func(b []byte) []byte {
		return appendMessage(appendText(b, 1, key), 2, func(b []byte) []byte { return appendText(b, 1, value) })
	})
}

// appendCount appends a KeyValue with an integer, if that is above zero.
func appendCount(b []byte, number uint64, key string, n int64) []byte {
	if n <= 0 {
		return b
	}
	return appendMessage(b, number, func(b []byte) []byte {
		return appendMessage(appendText(b, 1, key), 2, func(b []byte) []byte { return appendVarint(b, 3, uint64(n)) })
	})
}

// appendLogRecord appends one of ScopeLogs.log_records. The body is the line.
// The attributes repeat what people search by, and nothing signs them.
func appendLogRecord(b []byte, line []byte, now time.Time) []byte {
	var r record.Record
	_ = r.Decode(line) // a line with a damaged field is still evidence
	return appendMessage(b, 2, func(b []byte) []byte {
		b = appendTime(appendTime(b, 1, r.Time()), 11, now)
		if r.Decision == "deny" || r.Event == record.Gap || r.Event == record.Recovery || r.Event == record.Repair {
			b = appendText(appendVarint(b, 2, severityWarn), 3, "WARN")
		} else {
			b = appendText(appendVarint(b, 2, severityInfo), 3, "INFO")
		}
		b = appendMessage(b, 5, func(b []byte) []byte { return appendText(b, 1, string(line)) })
		b = appendCount(b, 6, "audit.seq", r.Seq)
		for _, a := range [...][2]string{
			{"audit.event", r.Event}, {"audit.tool", r.Tool}, {"audit.result", r.Result}, {"audit.decision", r.Decision},
			{"audit.sender", r.Sender}, {"audit.agent", r.Agent}, {"audit.session", r.Session},
		} {
			b = appendAttribute(b, 6, a[0], a[1])
		}
		return appendGenAI(b, &r.Envelope)
	})
}

// encodeRequest returns an ExportLogsServiceRequest for lines of one chain.
func encodeRequest(s *Settings, log string, lines [][]byte, now time.Time) []byte {
	return appendMessage(nil, 1, func(b []byte) []byte { // ResourceLogs
		b = appendMessage(b, 1, func(b []byte) []byte { // Resource
			for _, key := range slices.Sorted(maps.Keys(s.resource)) {
				b = appendAttribute(b, 1, key, s.resource[key])
			}
			return appendAttribute(b, 1, "audit.log", log)
		})
		return appendMessage(b, 2, func(b []byte) []byte { // ScopeLogs
			b = appendMessage(b, 1, func(b []byte) []byte { return appendText(appendText(b, 1, scopeName), 2, s.version) })
			for _, line := range lines {
				b = appendLogRecord(b, line, now)
			}
			return b
		})
	})
}

// field is one field of a message: a number, or bytes.
type field struct {
	value uint64
	bytes []byte
}

// fields yields a message's fields by their numbers, as far as it is well formed.
func fields(b []byte) iter.Seq2[uint64, field] {
	return func(yield func(uint64, field) bool) {
		for len(b) > 0 {
			tag, n := binary.Uvarint(b)
			if n <= 0 {
				return
			}
			b = b[n:]
			var f field
			var size uint64
			switch tag & 7 {
			case wireVarint, wireBytes:
				if f.value, n = binary.Uvarint(b); n <= 0 {
					return
				}
				if b = b[n:]; tag&7 == wireBytes {
					size, f.value = f.value, 0
				}
			case wireFixed64:
				size = 8
			case wireFixed32:
				size = 4
			default:
				return
			}
			if size > uint64(len(b)) {
				return
			}
			if f.bytes, b = b[:size], b[size:]; !yield(tag>>3, f) {
				return
			}
		}
	}
}

func fieldOf(message []byte, want uint64) (found field) {
	for number, f := range fields(message) {
		if number == want {
			found = f
		}
	}
	return found
}

// partialSuccess reads an ExportLogsServiceResponse.
func partialSuccess(response []byte) (rejected int64, message string) {
	partial := fieldOf(response, 1).bytes
	return int64(fieldOf(partial, 1).value), string(fieldOf(partial, 2).bytes)
}

// statusMessage reads a google.rpc.Status.
func statusMessage(response []byte) string { return string(fieldOf(response, 2).bytes) }
