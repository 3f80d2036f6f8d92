package query

import (
	"maps"
	"reflect"
	"runtime/debug"
	"unsafe"
	"weak"
)

// address identifies a map. gojq copies a map to change it, so a result at a record's address is that record.
func address(m map[string]any) unsafe.Pointer { return reflect.ValueOf(m).UnsafePointer() }

// lineField holds a partly decoded record's line. No filter can name it without needing the whole record.
const lineField = "\ufffd"

// storedLine is the type of that field, which no value from a filter has.
type storedLine string

// origins finds the line of a wholly decoded record, for as long as the filter
// holds that record. Its strings are parts of the line, and so keep it alive.
type origins struct {
	lines       map[uintptr]origin
	added       int
	collections debug.GCStats // at the last sweep
}

type origin struct {
	record, line weak.Pointer[byte]
	size         int
}

func (o *origins) add(m map[string]any, line string) {
	if o.lines == nil {
		o.lines = map[uintptr]origin{}
	}
	o.added++
	if o.added%256 == 0 {
		o.sweep()
	}
	o.lines[uintptr(address(m))] = origin{weak.Make((*byte)(address(m))), weak.Make(unsafe.StringData(line)), len(line)}
}

// sweep forgets dead records just after a collection. During one, to look at a record is to keep it.
func (o *origins) sweep() {
	swept := o.collections.NumGC
	if debug.ReadGCStats(&o.collections); o.collections.NumGC > swept {
		maps.DeleteFunc(o.lines, func(_ uintptr, v origin) bool { return v.record.Value() == nil })
	}
}

// find returns "" for anything but an unchanged record.
func (o *origins) find(m map[string]any) string {
	if v, ok := o.lines[uintptr(address(m))]; ok && v.record.Value() != nil {
		if line := v.line.Value(); line != nil {
			return unsafe.String(line, v.size)
		}
	}
	return ""
}
