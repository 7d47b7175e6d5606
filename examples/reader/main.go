// Reader is an example client of the reader socket, which docs/reader.md describes.
// It logs in, sends each line of standard input as a command, and prints each reply.
package main

import (
	"bufio"
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"crypto/md5"
	"crypto/tls"
	"encoding/base64"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"net"
	"os"
	"strings"
)

const commands = "add URL NAME, modify URL NAME, remove URL, update [URL...], push on, push off"

type message struct {
	Type    string `json:"msgType"`
	Content any    `json:"content"`
}

func main() {
	log.SetFlags(0)
	address := flag.String("address", "127.0.0.1:1215", "the reader socket")
	secure := flag.Bool("tls", false, "speak TLS, as public mode requires")
	flag.Parse()
	password := os.Getenv("READER_PASSWORD")
	if flag.NArg() != 1 || password == "" {
		log.Fatal("usage: READER_PASSWORD=... reader [-address HOST:PORT] [-tls] USER\ncommands: " + commands)
	}
	if err := run(*address, *secure, flag.Arg(0), password); err != nil {
		log.Fatal(err)
	}
}

func run(address string, secure bool, user, password string) error {
	conn, err := dial(address, secure)
	if err != nil {
		return err
	}
	defer conn.Close()
	in, out := json.NewDecoder(conn), json.NewEncoder(conn)
	if err := login(in, out, user, password); err != nil {
		return fmt.Errorf("log in: %w", err)
	}
	go func() {
		sendCommands(out)
		// The server answers what it has been sent, and then hangs up. That is the logout.
		_ = conn.(interface{ CloseWrite() error }).CloseWrite()
	}()
	for { // a push can come at any time
		var reply json.RawMessage
		if err := in.Decode(&reply); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		fmt.Printf("%s\n", reply)
	}
}

func dial(address string, secure bool) (net.Conn, error) {
	if secure {
		return tls.Dial("tcp", address, nil)
	}
	return net.Dial("tcp", address)
}

func login(in *json.Decoder, out *json.Encoder, user, password string) error {
	var token string
	if err := in.Decode(&message{Content: &token}); err != nil {
		return err
	}
	if err := out.Encode(message{"_#LOGIN#_", map[string]string{"userName": user, "password": encrypt(token, password)}}); err != nil {
		return err
	}
	var accepted bool
	if err := in.Decode(&message{Content: &accepted}); err != nil || accepted {
		return err
	}
	return errors.New("refused; check the user name and the password")
}

// encrypt is AES-256-CBC with PKCS#7, under the key and IV of OpenSSL's EVP_BytesToKey.
func encrypt(token, password string) string {
	first := md5.Sum([]byte(token))
	second := md5.Sum(append(first[:], token...))
	iv := md5.Sum(append(second[:], token...))
	block, _ := aes.NewCipher(append(first[:], second[:]...)) // fails only for a key of the wrong size
	padding := aes.BlockSize - len(password)%aes.BlockSize
	text := append([]byte(password), bytes.Repeat([]byte{byte(padding)}, padding)...)
	cipher.NewCBCEncrypter(block, iv[:]).CryptBlocks(text, text)
	return base64.StdEncoding.EncodeToString(text)
}

func sendCommands(out *json.Encoder) {
	lines := bufio.NewScanner(os.Stdin)
	for lines.Scan() {
		words := strings.Fields(lines.Text())
		if len(words) == 0 {
			continue
		}
		content := contentOf(words[0], words[1:])
		if content == nil {
			log.Print("the commands are: " + commands)
		} else if out.Encode(message{"_#" + strings.ToUpper(words[0]) + "#_", content}) != nil {
			return // the reading side says why
		}
	}
	if err := lines.Err(); err != nil {
		log.Print(err)
	}
}

// contentOf returns nil for what is not a command.
func contentOf(command string, arguments []string) any {
	switch {
	case command == "update":
		return map[string][]string{"urls": arguments}
	case len(arguments) == 0:
	case command == "push" && (arguments[0] == "on" || arguments[0] == "off"):
		return arguments[0] == "on"
	case command == "add" || command == "modify" || command == "remove":
		return []map[string]string{{"url": arguments[0], "name": strings.Join(arguments[1:], " ")}}
	}
	return nil
}
