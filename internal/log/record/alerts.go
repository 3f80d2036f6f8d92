package record

// Alerts is the "event" of a record that says where alerts go.
const Alerts = "alerts"

// The values of "action" in an alerts record.
const (
	AlertsOn    = "on"
	AlertsMoved = "moved" // on, and taken from another chat
	AlertsOff   = "off"
	// AlertsUnchanged repeats the statement each day, so that it is always near the log's end.
	AlertsUnchanged = "unchanged"
)
