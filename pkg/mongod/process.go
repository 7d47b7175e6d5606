package mongod

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"os/exec"
	"strconv"
	"syscall"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"

	"github.com/newslett/newslett/pkg/store"

	"github.com/newslett/newslett/pkg/wake"
)

const user = "newslett"

// process is one run of mongod after another.
type process struct {
	folder folder
	settings
	program string

	cmd     *exec.Cmd
	exited  chan struct{}
	exitErr error // set before exited is closed
}

// start returns once the server takes writes, however long it has to recover.
func (p *process) start(ctx context.Context, log *slog.Logger) error {
	logPath := p.folder.path("mongod.log")
	_ = os.Rename(logPath, logPath+".old") // there is none the first time
	output, err := os.Create(logPath)
	if err != nil {
		return err
	}
	defer output.Close()
	p.cmd = exec.Command(p.program, "--dbpath", p.folder.path("db"), "--keyFile", p.folder.path("key"),
		"--bind_ip", "127.0.0.1", "--port", strconv.Itoa(p.Port), "--nounixsocket", "--replSet", "rs0",
		"--wiredTigerCacheSizeGB", "0.25", "--oplogSize", "512", "--quiet", "--slowms", "5000",
		"--wiredTigerJournalCompressor", "none", // each commit would wait for it, and the journal is soon dropped
		"--setParameter", "diagnosticDataCollectionEnabled=false",
		"--setParameter", "minSnapshotHistoryWindowInSeconds=5",
		"--setParameter", "shutdownTimeoutMillisForSignaledShutdown=0")
	p.cmd.Stdout, p.cmd.Stderr = output, output
	// Its own group, so that Ctrl-C does not take the store from services that are finishing.
	p.cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := p.cmd.Start(); err != nil {
		return fmt.Errorf("start mongod: %w", err)
	}

	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	p.exited = make(chan struct{})
	go func() {
		p.exitErr = fmt.Errorf("%w; its log is %s", p.folder.blameDisk(explain(p.cmd.Wait())), logPath)
		cancel(p.exitErr)
		close(p.exited)
	}()
	slow := time.AfterFunc(5*time.Second, func() { log.Info("MongoDB is recovering its data; this can take a minute") })
	defer slow.Stop()
	if err := p.configure(ctx); err != nil {
		if ctx.Err() != nil {
			err = context.Cause(ctx)
		}
		p.stop()
		return err
	}
	return nil
}

func (p *process) stop() {
	_ = p.cmd.Process.Signal(syscall.SIGTERM) // fails only if it is gone already
	<-p.exited
}

// configure brings the server from any state, a half-finished first start
// included, to a primary that knows our user.
func (p *process) configure(ctx context.Context) error {
	for {
		if conn, err := net.Dial("tcp", p.address()); err == nil {
			conn.Close()
			break
		}
		if !wake.Sleep(ctx, 20*time.Millisecond) {
			return ctx.Err()
		}
	}
	if connected(ctx, p.uri(), p.adoptPort) == nil {
		return connected(ctx, p.uri(), store.AwaitPrimary)
	}
	// Until a user exists, MongoDB lets loopback create the first one.
	return connected(ctx, p.anonymousURI(), func(ctx context.Context, client *mongo.Client, settings *options.ClientOptions) error {
		if err := store.AwaitPrimary(ctx, client, settings); err != nil {
			return err
		}
		return client.Database("admin").RunCommand(ctx, bson.D{
			{Key: "createUser", Value: user}, {Key: "pwd", Value: p.Password}, {Key: "roles", Value: bson.A{"root"}},
		}).Err()
	})
}

// adoptPort renames the only member after a move to another port, without
// which it would not recognise itself and never become primary.
func (p *process) adoptPort(ctx context.Context, client *mongo.Client, _ *options.ClientOptions) error {
	var stored struct{ Members []struct{ Host string } }
	err := client.Database("local").Collection("system.replset").FindOne(ctx, bson.D{}).Decode(&stored)
	if err != nil || stored.Members[0].Host == p.address() {
		return err
	}
	config := bson.M{"_id": "rs0", "version": 1, "members": bson.A{bson.M{"_id": 0, "host": p.address()}}}
	for { // refused until the server has loaded the old configuration
		err := client.Database("admin").RunCommand(ctx, bson.D{{Key: "replSetReconfig", Value: config}, {Key: "force", Value: true}}).Err()
		if err == nil || !wake.Sleep(ctx, 100*time.Millisecond) {
			return err
		}
	}
}

func connected(ctx context.Context, uri string, use func(context.Context, *mongo.Client, *options.ClientOptions) error) error {
	settings := options.Client().ApplyURI(uri)
	client, err := mongo.Connect(settings)
	if err != nil {
		return err
	}
	defer client.Disconnect(ctx)
	return use(ctx, client, settings)
}

// explain says why mongod ended.
func explain(err error) error {
	if err == nil {
		return errors.New("mongod stopped")
	}
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.Sys().(syscall.WaitStatus).Signal() == syscall.SIGILL {
		return errors.New("mongod died of an illegal instruction: MongoDB needs a processor with AVX or ARMv8.2; " +
			"run it on another machine and set NEWSLETT_MONGO_URI")
	}
	return fmt.Errorf("mongod stopped: %w", err)
}
