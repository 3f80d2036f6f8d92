package openclaw

import (
	"cmp"
	"strings"

	"audit-logger/internal/action"
)

// ownChat is the recipient of a message that names none.
const ownChat = "chat"

// usesChannel reads a call to `message`, whose actions are all that a chat channel can do.
func usesChannel(p action.Params) (r action.Request) {
	chats := p.All("target", "targets", "to", "channelId", "chatId")
	text := strings.Join(p.All("message", "text", "content", "caption", "voiceText", "pollQuestion", "pollOption"), "\n")
	for _, attachment := range append(p.Objects("attachments"), p) {
		r.Open(attachment.All("media", "mediaUrl", "mediaUrls", "path", "filePath", "fileUrl", "image", "url")...)
	}
	r.Outside = false // an attachment goes to the chat, and not to the agent

	switch verb := action.SnakeCase(p.Text("action")); verb {
	case "read", "search", "reactions", "list_pins", "thread_list", "event_list", "download_file",
		"member_info", "channel_info", "channel_list":
		r.Outside = true
	case "permissions", "role_info", "emoji_list", "sticker_search", "voice_status", "react", "poll_vote",
		"set_presence", "conversation_open":
	case "delete", "unsend", "pin", "unpin":
		r.Change("message", p.Text("messageId"), verb)
	case "add_participant", "remove_participant", "role_add", "role_remove", "timeout", "kick", "ban":
		r.Change("member", first(p.All("userId", "participant", "address")), verb)
	case "rename_group", "set_group_icon", "leave_group", "set_profile", "emoji_upload", "sticker_upload",
		"channel_create", "channel_edit", "channel_delete", "channel_move", "category_create", "category_edit",
		"category_delete", "topic_create", "topic_edit", "event_create":
		r.Change("chat", cmp.Or(first(chats), p.Text("name", "categoryId")), verb)
	default:
		if len(chats) == 0 {
			chats = []string{ownChat}
		}
		r.Add(action.Send, text, chats...)
	}
	return r
}

func spawnsAgent(p action.Params) (r action.Request) {
	r.Subject = p.Text("task", "prompt", "message")
	if p.Text("runtime") == "acp" { // no policy can hold back that agent's calls
		r.Change("acp", p.Text("agentId"), r.Subject)
	}
	return r
}
