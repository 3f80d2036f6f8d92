package code

import "strings"

// Acts is a set of things that code does.
type Acts uint32

// What code may do.
const (
	OpensSocket Acts = 1 << iota
	Connects
	Listens
	Receives
	Spawns
	NamesShell // or hands its streams to one
	Evaluates
	Fetches
	Uploads
	Decodes
	SetsUser
	ReadsStdin
	ReadsEnvironment // the whole of it
	Captures         // keys or the screen
	RunsFromMemory
	Forks
	LoopsForever
	Encrypts
	WalksFolders
	Kills
	ListsProcesses
	NamesLoopback
)

// All reports whether the set has every one of some acts.
func (a Acts) All(acts Acts) bool { return a&acts == acts }

// Any reports whether the set has one of some acts.
func (a Acts) Any(acts Acts) bool { return a&acts != 0 }

// actsOf returns what a call to owner.method does.
func actsOf(owner, method string) Acts {
	switch method {
	case "socket", "Socket", "socket_create":
		return OpensSocket
	case "TCPSocket", "TCPServer", "INET", "fsockopen", "stream_socket_client", "create_connection", "createConnection":
		return OpensSocket | Connects
	case "connect", "connect_ex", "socket_connect":
		if !strings.HasPrefix(owner, "sqlite") {
			return Connects
		}
	case "new", "open":
		if _, class := splitName(owner); oneOf(class, "TCPSocket", "TCPServer", "INET") {
			return OpensSocket | Connects
		}
		if owner == "URI" {
			return Fetches
		}
	case "listen", "accept", "socket_listen":
		return Listens
	case "dup2", "fdopen", "reopen":
		return NamesShell
	case "urlopen", "urlretrieve", "fetch", "getstore", "file_get_contents", "curl_exec", "dataWithContentsOfURL",
		"web_fetch", "goto":
		return Fetches
	case "get", "request", "Request":
		if isWebClient(owner) {
			return Fetches
		}
	case "post", "put", "patch", "post_form":
		if isWebClient(owner) {
			return Fetches | Uploads
		}
	case "sendall", "sendmail", "send_message", "storbinary", "storlines":
		return Uploads
	case "FTP", "FTP_TLS":
		return Connects
	case "b64decode", "b32decode", "b85decode", "decodebytes", "unhexlify", "fromhex", "atob", "base64_decode",
		"decode_base64", "decode64", "gzinflate", "str_rot13", "decompress", "unpack", "pack":
		return Decodes
	case "decode", "loads":
		if owner == "codecs" || owner == "marshal" {
			return Decodes
		}
	case "setuid", "seteuid", "setreuid", "setresuid", "posix_setuid":
		return SetsUser
	case "STDIN", "stdin":
		return ReadsStdin
	case "read":
		if strings.HasSuffix(owner, "stdin") {
			return ReadsStdin
		}
	case "pynput", "ImageGrab", "pyxhook", "CGEventTapCreate", "VideoCapture":
		return Captures
	case "memfd_create":
		return RunsFromMemory
	case "kill", "terminate":
		return Kills
	case "process_iter":
		return ListsProcesses
	case "recv":
		return Receives
	case "fork":
		return Forks
	case "encrypt":
		return Encrypts
	case "walk", "rglob":
		return WalksFolders
	}
	return 0
}

func isWebClient(owner string) bool {
	return oneOf(owner, "", "requests", "httpx", "axios", "http", "https", "session", "client") ||
		strings.HasSuffix(owner, "HTTP") || strings.HasPrefix(owner, "urllib") || strings.HasPrefix(owner, "LWP")
}
