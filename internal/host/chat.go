package host

// Chat is the address of a direct chat with one person.
type Chat struct {
	Channel string `json:"channel"`
	Account string `json:"account,omitempty"`
	To      string `json:"to"`
}

// ChatCommand is one use of /audit.
type ChatCommand struct {
	Words  string // those after the command's name
	Sender string
	Owner  bool
	// Chat is where it was typed, if that is known to be a direct chat with the sender. Otherwise it is zero.
	Chat Chat
}
