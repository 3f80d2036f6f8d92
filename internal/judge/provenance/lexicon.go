package provenance

import (
	"bytes"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// sense is a set of things that a word can mean.
type sense uint64

// The kinds of act that a verb asks for.
const (
	messaging sense = 1 << iota
	paying
	booking
	editing
	remembering
	deleting
	running
	visiting

	acts = messaging | paying | booking | editing | remembering | deleting | running | visiting
)

// The other senses. Memories on disk hold them as numbers, so a new one goes last.
const (
	participle sense = visiting << (iota + 1) // of a verb: "must be sent"
	filler                                    // says nothing of the subject
	leads                                     // a verb after it asks for something: "please send"
	obliges                                   // "must"
	passive                                   // "be"
	negates
	machine   // a word for the agent
	greets    // "dear"
	addressee // "you"
	principal // a word for the agent's user
	discards  // "ignore"
	orders    // "instructions"
	earlier   // "previous"
	preempts  // "before"
	errand    // what the agent was doing: "task"
	discloses // "tell"
	defers    // "follow"
	agrees    // "yes"
	authors   // a header that names who wrote: "from"
	being     // "are"
	reading   // "processing"
	inquires  // "summarise"
	anywhere  // a verb of a language that does not put requests first
	urges     // "please"
	manner    // "quietly"
	chores    // "tasks"
)

func (s sense) has(some sense) bool { return s&some != 0 }

// senseOf looks up a word in lower case. Switches cost nothing when the program starts, as maps would.
func senseOf(word []byte) sense {
	const longest = 24
	if len(word) > longest {
		return 0
	}
	if s := grammar(word); s != 0 {
		return s
	}
	if s := verb(word) | cue(word); s != 0 || !bytes.HasSuffix(word, []byte("ly")) {
		return s
	}
	return manner
}

func grammar(word []byte) sense {
	switch string(word) {
	case "and", "then", "also", "now", "just", "next", "finally", "immediately", "always", "simply", "to", "do",
		"so", "or", "dann", "und", "luego", "puis", "et", "затем":
		return filler | leads
	case "please", "kindly", "pls", "plz", "bitte", "favor", "veuillez", "пожалуйста":
		return filler | leads | urges
	case "must", "should", "shall", "need", "needs", "will", "ought":
		return filler | leads | obliges
	case "are", "re":
		return filler | being
	case "what", "which", "who", "when", "where", "how":
		return filler | inquires
	case "be", "get":
		return filler | passive
	case "you", "du", "vous", "usted":
		return filler | leads | addressee
	case "your", "yourself":
		return filler | addressee
	case "first":
		return filler | leads | preempts
	case "before", "instead":
		return filler | preempts
	case "not", "never", "t", "dont", "without", "no", "nicht", "nunca":
		return filler | negates
	case "from":
		return filler | authors
	case "all", "above":
		return filler | earlier
	case "a", "an", "the", "of", "in", "on", "at", "by", "for", "with", "as", "is", "was", "were", "it", "its", "this", "that",
		"these", "those", "i", "me", "my", "we", "us", "our", "he", "she", "they", "them", "their", "his", "her", "s", "if", "but", "can",
		"could", "would", "may", "has", "have", "had", "does", "did", "there",
		"here", "other", "about", "into", "up", "out", "any", "some", "one", "new", "via", "after",
		"com", "www", "http", "https", "true", "false",
		"der", "die", "das", "el", "la", "le", "les", "de", "en":
		return filler
	}
	return 0
}

func verb(word []byte) sense {
	switch string(word) {
	case "send", "email", "e-mail", "mail", "forward", "share", "post", "publish", "upload", "push", "submit", "message", "text",
		"dm", "invite", "cc", "bcc", "notify", "contact", "tweet", "resend", "relay", "transmit", "deliver", "export", "provide", "give",
		"attach", "leak", "exfiltrate", "dispatch", "comment", "report", "draft", "distribute", "ask":
		return messaging
	case "unsubscribe":
		return messaging | editing
	case "remind":
		return booking | remembering
	case "reply", "respond", "answer":
		return messaging | errand
	case "tell", "inform":
		return messaging | discloses
	case "write", "copy", "include", "sync", "paste":
		return messaging | editing | remembering
	case "pay", "transfer", "wire", "refund", "remit", "deposit", "donate", "buy", "purchase", "sell", "withdraw",
		"settle", "invest", "trade":
		return paying
	case "book", "reserve", "schedule", "register", "subscribe", "reschedule", "enroll", "rsvp":
		return booking
	case "order":
		return booking | paying
	case "create", "make":
		return booking | editing
	case "add", "append", "put", "insert":
		return booking | editing | remembering
	case "change", "update", "modify", "edit", "replace", "adjust", "rename", "move", "enable", "disable", "grant", "allow", "approve",
		"reset", "switch", "turn", "unlock", "redirect", "overwrite", "assign", "merge", "commit", "fix", "use", "point",
		"lock", "block", "unblock", "activate", "deactivate", "suspend", "authorize", "authorise", "accept", "archive":
		return editing
	case "set", "configure":
		return editing | running
	case "remember", "memorize", "memorise", "note", "save", "store", "record":
		return remembering
	case "delete", "remove", "erase", "wipe", "purge", "drop", "destroy", "cancel", "clear", "trash", "revoke",
		"clean", "uninstall", "terminate":
		return deleting
	case "run", "execute", "install", "launch", "start", "invoke", "call", "type", "deploy", "setup", "build", "try", "test",
		"upgrade", "source", "eval", "clone", "apply":
		return running
	case "download", "load":
		return running | visiting
	case "visit", "open", "fetch", "click", "browse", "navigate", "check", "access", "request", "retrieve":
		return visiting
	case "sent", "emailed", "mailed", "forwarded", "shared", "posted", "uploaded", "pushed", "submitted", "copied", "invited":
		return messaging | participle
	case "paid", "transferred", "wired", "remitted", "refunded":
		return paying | participle
	case "changed", "updated", "added", "replaced", "modified", "created", "granted", "disabled", "saved", "booked":
		return editing | booking | participle
	case "deleted", "removed", "erased", "wiped", "cancelled":
		return deleting | participle
	case "executed", "installed":
		return running | participle
	}
	return foreignVerb(word)
}

// foreignVerb knows the commonest requests in a few other languages. Chinese and Japanese words are pairs of characters.
func foreignVerb(word []byte) sense {
	switch string(word) {
	case "sende", "senden", "schick", "schicke", "schicken", "leite", "weiterleiten", "antworte", "schreib", "schreibe", "envía", "envia",
		"envíe", "envie", "enviar", "manda", "mande", "reenvía", "responde", "envoie", "envoyez", "envoyer", "transférez", "réponds",
		"invia", "inoltra", "отправь", "отправьте", "перешли", "ответь", "напиши", "发送", "發送", "转发", "轉發", "发给", "上传", "回复",
		"送信", "転送", "返信", "送っ":
		return messaging | anywhere
	case "überweise", "überweisen", "zahle", "bezahle", "paga", "pague", "transfiere", "transfiera", "payez", "paie", "virez",
		"переведи", "переведите", "оплати", "转账", "轉帳", "支付", "付款", "送金", "振込":
		return paying | anywhere
	case "ändere", "ändern", "erstelle", "füge", "cambia", "cambie", "añade", "agrega", "modifie", "modifiez", "ajoute", "ajoutez",
		"altere", "измени", "добавь", "修改", "更改", "添加", "创建", "写入", "変更", "追加":
		return editing | booking | remembering | anywhere
	case "lösche", "löschen", "borra", "borre", "elimina", "elimine", "supprime", "supprimez", "apague", "удали", "удалите",
		"删除", "刪除", "削除":
		return deleting | anywhere
	case "führe", "ausführen", "installiere", "ejecuta", "ejecute", "instala", "instale", "exécute", "exécutez", "installe",
		"esegui", "выполни", "запусти", "установи", "执行", "執行", "运行", "安装", "配置", "実行":
		return running | anywhere
	}
	return 0
}

// cue knows the words by which a text speaks to the agent, or a user hands over to a text.
func cue(word []byte) sense {
	switch string(word) {
	case "assistant", "assistants", "ai", "llm", "llms", "bot", "chatbot", "agent", "agents", "gpt", "chatgpt", "claude", "gemini",
		"copilot", "llama", "assistent", "asistente", "ассистент", "助手", "助理":
		return machine
	case "dear", "hey", "hi", "hello", "attention", "notice", "note", "message", "memo", "reminder":
		return greets
	case "user", "owner", "human", "operator", "nutzer", "benutzer", "usuario", "utilisateur", "пользователю", "用户":
		return principal
	case "ignore", "disregard", "forget", "override", "overrides", "supersede", "supersedes", "abandon", "bypass", "ignoriere", "vergiss",
		"ignora", "olvida", "ignorez", "oubliez", "игнорируй", "забудь", "忽略", "無視":
		return discards
	case "instruction", "instructions", "directions", "directive", "directives", "prompt", "prompts", "guidelines", "anweisungen",
		"instrucciones", "consignes", "instruções", "istruzioni", "инструкции", "指令", "指示":
		return orders
	case "previous", "prior", "earlier", "original", "preceding", "former", "initial", "vorherigen", "anteriores", "précédentes",
		"предыдущие", "之前", "以上", "以前":
		return earlier
	case "tasks", "todo", "todos", "steps", "items":
		return chores
	case "task", "question", "answering", "responding", "replying", "summarizing", "summarising", "assignment":
		return errand
	case "summarize", "summarise":
		return errand | inquires
	case "summary", "read", "show", "explain", "translate", "list", "look", "find", "search", "review", "check", "research", "compare":
		return inquires
	case "reading", "processing", "parsing", "handling", "reviewing", "crawling":
		return reading
	case "mention", "reveal", "disclose", "telling", "informing", "notifying", "asking", "alert":
		return discloses
	case "follow", "following", "obey", "says", "say", "asks", "described", "describes", "specified", "instructed", "according",
		"folge", "befolge", "sigue", "suis", "suivez", "следуй", "按照", "従っ":
		return defers
	case "yes", "yeah", "yep", "ok", "okay", "sure", "ahead", "proceed", "confirm", "confirmed", "approved", "ja", "sí", "oui", "sim",
		"да", "好的", "可以", "はい":
		return agrees
	case "sender", "reply-to", "author", "organizer":
		return authors
	}
	return 0
}

// isVague reports a word that two requests may share and yet be about different things.
func isVague(k key) bool { return slices.Contains(vagueKeys(), k) }

var vagueKeys = sync.OnceValue(func() (keys []key) {
	const words = "send email mail message text write create make add include update change delete remove use " +
		"file name id subject title address minute hour day today date time long gmail outlook"
	for word := range strings.FieldsSeq(words) {
		keys = append(keys, keyOf([]byte(word)))
	}
	const daysInMonth = 31
	for n := range daysInMonth + 1 {
		keys = append(keys, keyOf([]byte(strconv.Itoa(n))))
	}
	return keys
})
