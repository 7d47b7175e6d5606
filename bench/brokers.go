package main

import (
	"bufio"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/newslett/newslett/e2e/harness"
	"github.com/newslett/newslett/pkg/tool"
)

// greet connects, sends an opening, and reads up to the end of the answer to it.
func (l *lab) greet(address, opening, answered string) (net.Conn, error) {
	conn, err := net.Dial("tcp", address)
	if err != nil {
		return nil, err
	}
	l.later(func() { conn.Close() })
	if _, err := io.WriteString(conn, opening); err != nil {
		return nil, err
	}
	var answer []byte
	for next := make([]byte, 1); !strings.HasSuffix(string(answer), answered); answer = append(answer, next[0]) {
		if _, err := conn.Read(next); err != nil {
			return nil, fmt.Errorf("after %q: %w", answer, err)
		}
	}
	if strings.HasPrefix(string(answer), "HTTP/") && !strings.HasPrefix(string(answer), "HTTP/1.1 101") {
		return nil, fmt.Errorf("the answer was %q", answer)
	}
	return conn, nil
}

// overHTTP is a broker that takes WebSocket subscribers, and publishes by POST.
func (l *lab) overHTTP(name, address, subscribePath, publishPath string) broker {
	return broker{name, func() (net.Conn, error) {
		return l.greet(address, "GET "+subscribePath+" HTTP/1.1\r\nHost: localhost\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n"+
			"Sec-WebSocket-Version: 13\r\nSec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\n\r\n", "\r\n\r\n")
	}, func() (func([]byte) error, error) {
		c, err := l.dialHTTP(address)
		return func(message []byte) error {
			status, err := c.do("POST", publishPath, message)
			if err == nil && status/100 != 2 {
				err = fmt.Errorf("publishing got %d", status)
			}
			return err
		}, err
	}}
}

// httpConn makes requests on one connection, more cheaply than http.Client.
type httpConn struct {
	net.Conn
	answers *bufio.Reader
	request []byte
}

func (l *lab) dialHTTP(address string) (*httpConn, error) {
	conn, err := l.greet(address, "", "")
	return &httpConn{Conn: conn, answers: bufio.NewReader(conn)}, err
}

func (c *httpConn) do(method, path string, body []byte) (status int, err error) {
	c.request = fmt.Appendf(c.request[:0], "%s %s HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n%s", method, path, len(body), body)
	if _, err := c.Write(c.request); err != nil {
		return 0, err
	}
	response, err := http.ReadResponse(c.answers, nil)
	if err != nil {
		return 0, err
	}
	_, err = io.Copy(io.Discard, response.Body)
	return response.StatusCode, err
}

// overLines is a broker with a protocol of its own. publish is a format for a message's length and bytes.
func (l *lab) overLines(name, address, subscribe, subscribed, hello, welcomed, publish, acknowledged string) broker {
	return broker{name, func() (net.Conn, error) { return l.greet(address, subscribe, subscribed) }, func() (func([]byte) error, error) {
		conn, err := l.greet(address, hello, welcomed)
		answers := bufio.NewReader(conn)
		return func(message []byte) error {
			if _, err := fmt.Fprintf(conn, publish, len(message), message); err != nil {
				return err
			}
			answer, err := answers.ReadString('\n')
			if err == nil && !strings.HasPrefix(answer, acknowledged) {
				err = fmt.Errorf("publishing got %q", answer)
			}
			return err
		}, err
	}}
}

// startPeer runs a program from PATH with arguments for a free port, and waits until it listens.
func (l *lab) startPeer(program string, arguments func(host, port string) []string) (address string, err error) {
	path, err := exec.LookPath(program)
	if err != nil {
		return "", fmt.Errorf("%w: put %s on PATH", errNoPeer, program)
	}
	address = harness.FreeAddress()
	host, port, _ := net.SplitHostPort(address)
	p, err := l.start(nil, path, arguments(host, port)...)
	if err != nil {
		return "", err
	}
	return address, p.AwaitPort(address)
}

func (l *lab) startRedis() (broker, error) {
	redis, err := tool.Program{Name: "redis-server", Package: "redis-server"}.Find(l.ctx, slog.Default())
	if err != nil {
		return broker{}, err
	}
	address, err := l.startPeer(redis, func(host, port string) []string { return []string{"--bind", host, "--port", port, "--save", ""} })
	return l.overLines("Redis pub/sub", address, "SUBSCRIBE c\r\n", ":1\r\n", "", "", "*3\r\n$7\r\nPUBLISH\r\n$1\r\nc\r\n$%d\r\n%s\r\n", ":"), err
}

func (l *lab) startNATS() (broker, error) {
	address, err := l.startPeer("nats-server", func(host, port string) []string { return []string{"-a", host, "-p", port} })
	const connect = `CONNECT {"verbose":false}` + "\r\n"
	b := l.overLines("NATS", address, connect+"SUB c 1\r\nPING\r\n", "PONG\r\n", connect+"PING\r\n", "PONG\r\n", "PUB c %d\r\n%s\r\nPING\r\n", "P")
	return b, err
}

func (l *lab) startNchan() (broker, error) {
	folder := l.scratch()
	if _, err := os.Stat(l.nchan); err != nil {
		return broker{}, fmt.Errorf("%w: pass -nchan with the module's path: %w", errNoPeer, err)
	}
	if err := os.Mkdir(folder, 0o755); err != nil {
		return broker{}, err
	}
	address, err := l.startPeer("nginx", func(host, port string) []string {
		_ = os.WriteFile(filepath.Join(folder, "nginx.conf"), fmt.Appendf(nil, `load_module %s; daemon off; pid nginx.pid; worker_processes auto;
			events { worker_connections 8192; }
			http { access_log off; keepalive_requests 1000000;
				client_body_temp_path t; proxy_temp_path t; fastcgi_temp_path t; scgi_temp_path t; uwsgi_temp_path t;
				server { listen %s:%s; nchan_channel_id c; nchan_message_buffer_length 10000;
					location = /sub { nchan_subscriber; nchan_subscriber_first_message newest; }
					location = /pub { nchan_publisher; } } }`, l.nchan, host, port), 0o644) // nginx says so if it is missing
		return []string{"-e", "stderr", "-p", folder, "-c", filepath.Join(folder, "nginx.conf")}
	})
	return l.overHTTP("Nchan", address, "/sub", "/pub"), err
}

func (l *lab) startNtfy() (broker, error) {
	ntfy, err := tool.Program{Name: "ntfy", Package: "ntfy"}.Find(l.ctx, slog.Default())
	if err != nil {
		return broker{}, err
	}
	address, err := l.startPeer(ntfy, func(host, port string) []string {
		return []string{"serve", "--listen-http", host + ":" + port, "--log-level", "error",
			"--visitor-subscription-limit", "100000", "--visitor-request-limit-exempt-hosts", host}
	})
	return l.overHTTP("ntfy", address, "/c/ws", "/c"), err
}

// startNotifier runs the notifier alone, on default settings.
func (l *lab) startNotifier(uri string) (*harness.Process, string, error) {
	address := harness.FreeAddress()
	p, err := l.startService("notifier", uri, address)
	if err != nil {
		return nil, "", err
	}
	return p, address, p.AwaitReady(address)
}

func (l *lab) startNotifierBroker() (broker, error) {
	uri, _, err := l.startMongo()
	if err != nil {
		return broker{}, err
	}
	_, address, err := l.startNotifier(uri)
	return l.overHTTP("Newslett", address, "/channels/c/ws", "/publish/c"), err
}
