package harness

import (
	"io"
	"net"
	"net/textproto"
	"strings"
	"sync"
)

// MailServer is a loopback SMTP server that keeps what it is sent.
type MailServer struct {
	net.Listener
	mu      sync.Mutex
	letters []Letter
	refusal string
}

// Letter is one message as it came.
type Letter struct {
	Recipients []string
	// Login is the argument of AUTH, if there was one.
	Login, Raw string
}

// NewMailServer starts one, which runs until it is closed.
func NewMailServer() (*MailServer, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	s := &MailServer{Listener: listener}
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			go s.serve(textproto.NewConn(conn))
		}
	}()
	return s, nil
}

// Refuse sets the reply to each recipient, such as "451 later". An empty one accepts them.
func (s *MailServer) Refuse(reply string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.refusal = reply
}

// Letters returns all so far.
func (s *MailServer) Letters() []Letter {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.letters
}

func (s *MailServer) serve(conn *textproto.Conn) {
	defer conn.Close()
	var letter Letter
	for reply := "220 ready"; conn.PrintfLine("%s", reply) == nil; {
		line, err := conn.ReadLine()
		if err != nil {
			return
		}
		verb, argument, _ := strings.Cut(line, " ")
		switch reply = "250 ok"; verb {
		case "EHLO":
			reply = "250-hello\r\n250-8BITMIME\r\n250 AUTH PLAIN"
		case "AUTH":
			letter.Login, reply = argument, "235 welcome"
		case "RCPT":
			letter.Recipients = append(letter.Recipients, strings.Trim(strings.TrimPrefix(argument, "TO:"), "<>"))
			s.mu.Lock()
			if s.refusal != "" {
				reply = s.refusal
			}
			s.mu.Unlock()
		case "DATA":
			_ = conn.PrintfLine("354 go on") // the read fails too
			raw, err := io.ReadAll(conn.DotReader())
			if err != nil {
				return
			}
			s.mu.Lock()
			letter.Raw = string(raw)
			s.letters, letter = append(s.letters, letter), Letter{}
			s.mu.Unlock()
		case "QUIT":
			reply = "221 bye"
		}
	}
}
