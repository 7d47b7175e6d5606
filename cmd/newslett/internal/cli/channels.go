package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/newslett/newslett/pkg/api"
	"github.com/newslett/newslett/pkg/client"
)

type publish struct {
	Connection
	Channel string   `arg:"" help:"The channel."`
	Text    []string `arg:"" optional:"" help:"The message's body. By default, standard input."`
	Action  string   `env:"-" help:"The message's action."`
}

func (p *publish) Run(ctx context.Context) error {
	text := strings.Join(p.Text, " ")
	if len(p.Text) == 0 {
		input, err := io.ReadAll(io.LimitReader(os.Stdin, 16<<20)) // more than any server takes
		if err != nil {
			return err
		}
		text = strings.TrimSuffix(strings.TrimSuffix(string(input), "\n"), "\r")
	}
	if !utf8.ValidString(text) {
		return errors.New("a message must be UTF-8 text")
	}
	published, err := p.client().Publish(ctx, p.Channel, p.Action, text)
	if err == nil {
		fmt.Println(published.ID)
	}
	return err
}

type subscribe struct {
	Connection
	Channel string `arg:"" help:"The channel."`
	Since   string `env:"-" help:"Start after this message id. By default, from now."`
	Exec    string `env:"-" placeholder:"CMD" help:"Run this for each message, with the body on standard input."`
}

func (s *subscribe) Run(ctx context.Context) error {
	stream := client.Stream{Since: s.Since, Interrupted: reportInterruption}
	return s.client().Subscribe(ctx, s.Channel, stream, func(m api.Message, raw []byte) (err error) {
		switch {
		case m.Error != "":
			fmt.Fprintln(os.Stderr, printable(m.Text()))
		case s.Exec == "":
			_, err = fmt.Printf("%s\n", raw)
		default:
			if err := s.handle(m); err != nil { // one failure must not stop the worker
				fmt.Fprintf(os.Stderr, "message %d: %s: %v\n", m.ID, s.Exec, err)
			}
		}
		return err
	})
}

// handle runs the user's own command line. No part of the message goes into that line.
func (s *subscribe) handle(m api.Message) error {
	cmd := exec.Command("sh", "-c", s.Exec)
	cmd.Stdin, cmd.Stdout, cmd.Stderr, cmd.Env = strings.NewReader(m.Text()), os.Stdout, os.Stderr, os.Environ()
	for name, value := range map[string]string{"CHANNEL": m.Channel, "ID": strconv.FormatInt(m.ID, 10), "ACTION": m.Action, "BODY": m.Text()} {
		const longestVariable = 100 << 10 // the system refuses 128 KiB; standard input has it all
		value = strings.ReplaceAll(value[:min(len(value), longestVariable)], "\x00", "")
		cmd.Env = append(cmd.Env, "NEWSLETT_"+name+"="+value)
	}
	return cmd.Run()
}
