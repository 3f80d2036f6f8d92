package rules

import "strings"

// What interpreter code does, in the order of actNames.
const (
	actSocket uint64 = 1 << iota
	actConnect
	actListen
	actSpawn
	actShell // it names a shell, or hands its streams to one
	actEval
	actFetch
	actUpload
	actDecode
	actSetuid
	actStdin
	actEnviron
	actCapture
	actMemory
	actFork
	actForever
	actEncrypt
	actWalk
	actReceive
	actKill
	actListProcesses
	actLoopback // it names this machine as an address

	actNames = "socket connect listen spawn shell eval fetch upload decode setuid stdin environ capture memory fork forever encrypt walk receive kill processes loopback"
)

// actsOf returns what a call to owner.method does.
func actsOf(owner, method string) uint64 {
	switch method {
	case "socket", "Socket", "TCPSocket", "TCPServer", "INET", "socket_create", "TcpClient", "TCPClient":
		if method == "socket" || method == "socket_create" || method == "Socket" {
			return actSocket
		}
		return actSocket | actConnect
	case "fsockopen", "stream_socket_client", "create_connection", "createConnection":
		return actSocket | actConnect
	case "connect", "connect_ex", "socket_connect":
		return actConnect
	case "new", "open":
		if strings.HasSuffix(owner, "TCPSocket") || strings.HasSuffix(owner, "TCPServer") || strings.HasSuffix(owner, "INET") {
			return actSocket | actConnect
		}
		if owner == "URI" {
			return actFetch
		}
	case "listen", "accept", "socket_listen":
		return actListen
	case "dup2", "fdopen", "reopen":
		return actShell
	case "urlopen", "urlretrieve", "fetch", "getstore", "DownloadString", "Invoke-WebRequest", "iwr", "irm", "file_get_contents", "curl_exec", "dataWithContentsOfURL", "web_fetch":
		return actFetch
	case "get", "request", "Request", "post", "put":
		if anyGlob("requests|httpx|axios|http|https|*HTTP|urllib*|LWP*|", owner) && (owner != "" || method != "put") {
			if method == "post" || method == "put" {
				return actFetch | actUpload
			}
			return actFetch
		}
	case "sendall", "sendmail", "storbinary":
		return actUpload
	case "b64decode", "b32decode", "b85decode", "decodebytes", "unhexlify", "fromhex", "atob", "base64_decode", "decode_base64", "decode64",
		"gzinflate", "str_rot13", "FromBase64String", "decompress", "unpack", "pack":
		return actDecode
	case "decode", "loads":
		if owner == "codecs" || owner == "marshal" {
			return actDecode
		}
	case "setuid", "seteuid", "setreuid", "setresuid", "posix_setuid":
		return actSetuid
	case "STDIN", "stdin":
		return actStdin
	case "read":
		if strings.HasSuffix(owner, "stdin") {
			return actStdin
		}
	case "keyboard", "pynput", "ImageGrab", "pyxhook", "CGEventTapCreate":
		return actCapture
	case "memfd_create":
		return actMemory
	case "kill", "terminate":
		return actKill
	case "process_iter":
		return actListProcesses
	case "recv":
		return actReceive
	case "fork":
		return actFork
	case "encrypt":
		return actEncrypt
	case "walk", "rglob":
		return actWalk
	}
	return 0
}
