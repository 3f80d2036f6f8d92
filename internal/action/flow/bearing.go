package flow

// Bearing is how much a change to the agent's own set-up matters. A later one matters more.
type Bearing uint8

// The bearings that a change can have.
const (
	Unrelated   Bearing = iota // it is not to the agent's set-up
	Upkeep                     // a model, a stricter setting, a restart
	Extends                    // new code, a new device, or a change that cannot be seen
	Discards                   // an agent, its sessions or its memory
	Loosens                    // who may use the agent, or what it may do unasked
	StopsLogger                // this logger is switched off or altered
)
