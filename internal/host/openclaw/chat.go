package openclaw

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/goccy/go-json"

	"audit-logger/internal/host"
)

// commandContext is what OpenClaw tells a plugin's command. It does not say whether the chat is a group.
type commandContext struct {
	Args          string `json:"args"`
	Channel       string `json:"channel"`
	AccountID     string `json:"accountId"`
	SenderID      string `json:"senderId"`
	SenderIsOwner bool   `json:"senderIsOwner"`
	From          string `json:"from"`
	SessionKey    string `json:"sessionKey"`
	// GatewayClientScopes is there for web chat, the TUI and the CLI.
	GatewayClientScopes []string `json:"gatewayClientScopes"`
}

// ReadChatCommand reads the context of a use of /audit, as the plugin passes it on.
func ReadChatCommand(r io.Reader) (host.ChatCommand, error) {
	var c commandContext
	if err := json.NewDecoder(io.LimitReader(r, 1<<20)).Decode(&c); err != nil {
		return host.ChatCommand{}, fmt.Errorf("the command's context is not JSON: %w", err)
	}
	command := host.ChatCommand{Words: c.Args, Sender: c.SenderID, Owner: c.SenderIsOwner}
	if c.isDirect() {
		command.Chat = host.Chat{Channel: c.Channel, Account: c.AccountID, To: c.From}
	}
	return command, nil
}

// isDirect requires that the chat's address is the sender's own, since a group can share the main session.
// A gateway client is no such chat: the agent can be one, and what it is told stays in the session.
func (c *commandContext) isDirect() bool {
	if c.GatewayClientScopes != nil || c.Channel == "" || c.Channel == "webchat" || c.SenderID == "" {
		return false
	}
	parts := strings.Split(c.SessionKey+":"+c.From, ":")
	if slices.Contains(parts, "group") || slices.Contains(parts, "channel") {
		return false
	}
	return strings.EqualFold(strings.TrimPrefix(c.From, c.Channel+":"), c.SenderID)
}
